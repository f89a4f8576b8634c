"""The audit of a corpus as it is stored. It calls no model."""

from collections.abc import Iterator
from datetime import datetime

from switchgate.schemas.audit import Audit, Expectations, Night, Share
from switchgate.schemas.extension import Internal
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.notice import Finding, Notice, warning
from switchgate.schemas.outside_code import findings_from
from switchgate.schemas.privacy import Erased
from switchgate.schemas.readiness import Readiness
from switchgate.schemas.tables import now
from switchgate.schemas.watch import Watch
from switchgate.store.audits import latest_audit, store_audit
from switchgate.store.home import Home
from switchgate.store.scope import REPLAYABLE, in_scope
from switchgate.store.signoffs import signoffs_of
from switchgate.tasks.audit import arrivals, changes
from switchgate.tasks.audit.last_verdict import LastRun, last_run, sampled, weigh_verdict
from switchgate.tasks.audit.live_calls import pull_scores
from switchgate.tasks.audit.next_run import try_observed_control, unusable_corpus
from switchgate.tasks.audit.shares import largest_shares, tally
from switchgate.tasks.audit.standing import with_standing
from switchgate.tasks.audit.stretches import Stretches, Tonight
from switchgate.tasks.audit.watch import approved_move, watch_move
from switchgate.tasks.audit.watch_words import watch_findings
from switchgate.tasks.classify.categories import classify_corpus
from switchgate.tasks.ingest.corpus.readiness import corpus_readiness
from switchgate.tasks.rollout.move import Move

TREND_NIGHTS = 30
TRAFFIC_CHECKS = (
    arrivals.silence,
    arrivals.fallen_volume,
    changes.category_changes,
    changes.model_changes,
    changes.system_prompt_changes,
    changes.coverage_drops,
)
# A finding's code, and the code and subject of another that would only tell the same fault again.
SYMPTOMS = {
    "ingest_failed": ("no_traffic", ""),
    "errors_up": ("answers_missing", ""),
    "answers_missing": ("expectation_missed", "expect_column_values_to_be_in_set has_output"),
}


def audit_corpus(
    home: Home,
    monitor: Monitor,
    began: datetime,
    ingest_fault: str | None = None,
    erased: Erased | None = None,
) -> Audit:
    """Audit and store. An audit that was stored after this one `began` stands for both."""
    previous = latest_audit(home, monitor.name)
    if previous and previous.created_at >= began:
        return previous
    corpus = classify_corpus(home, monitor)
    move = approved_move(corpus, monitor)
    monitor = move.widened() if move else monitor
    # Audits are kept for good, so they quote no system prompt.
    wordless = monitor.model_copy(update={"report_text": False})
    readiness = corpus_readiness(corpus, wordless, in_scope(corpus, monitor))
    approved = frozenset([*move.names, *move.new_prompts] if move else ())
    tonight = Tonight(corpus, monitor, previous.position if previous else None, approved)
    return store_audit(home, _audit(tonight, move, readiness, previous, ingest_fault, erased))


def _audit(
    tonight: Tonight,
    move: Move | None,
    readiness: Readiness,
    previous: Audit | None,
    ingest_fault: str | None,
    erased: Erased | None,
) -> Audit:
    last, expectations = last_run(tonight), arrivals.expectations_of(tonight, previous)
    verdict, of_verdict = weigh_verdict(last, tonight) if last else (None, [])
    watch, of_watch = _watched(move, previous) if move else (None, [])
    observed, of_observed = try_observed_control(tonight, has_moved=bool(watch and watch.calls))
    findings = [*of_watch, *of_verdict, *of_observed]
    findings += arrivals.failed_sources(readiness, ingest_fault)
    of_traffic = list(_of_traffic(tonight, readiness, expectations, previous))
    signed = signoffs_of(tonight.corpus.home, tonight.monitor.name)
    findings += with_standing(of_traffic, tonight, previous, signed)
    findings += _of_extensions(tonight)
    findings += _not_erased(erased.unreached if erased else [])
    findings = sorted(_one_for_each_fault(findings), key=lambda one: one.severity != "blocking")
    known = {finding.id for finding in previous.findings} if previous else set()
    night = _night(tonight, previous.number + 1 if previous else 1)
    return Audit(
        monitor=tonight.monitor.name,
        number=night.number,
        created_at=night.at,
        findings=findings,
        raised=[finding.id for finding in findings if finding.id not in known],
        trend=[*(previous.trend if previous else []), night][-TREND_NIGHTS:],
        readiness=readiness,
        expectations=expectations,
        categories=_shares(tonight.scoped, last, "category"),
        models=_shares(tonight.of_any_model, last, "model"),
        system_prompts=_shares(tonight.of_any_prompt, last, "system_prompt_id"),
        observed_control=observed,
        last_verdict=verdict,
        watch=watch,
        position=tonight.position,
        erased=erased if erased and erased.in_words() else None,
    )


def _watched(move: Move, previous: Audit | None) -> tuple[Watch, list[Finding]]:
    failed_pulls = list(pull_scores(move))
    watch = watch_move(move, previous.watch if previous else None)
    return watch, [*watch_findings(watch, move), *failed_pulls]


def _of_traffic(
    tonight: Tonight, readiness: Readiness, expectations: Expectations, previous: Audit | None
) -> Iterator[Finding]:
    yield from unusable_corpus(readiness)
    for check in TRAFFIC_CHECKS:
        yield from check(tonight)
    yield from arrivals.unread_lines(readiness, previous)
    yield from arrivals.newly_missed(expectations, previous)


def _of_extensions(tonight: Tonight) -> Iterator[Finding]:
    records = tonight.records().with_columns(new=tonight.is_new()).drop("row")
    for check in tonight.monitor.extended().audit_checks:
        if isinstance(check, Internal):
            yield from check.call(tonight)
        else:
            yield from findings_from("audit check", check, records, if_broken="warning")


def _not_erased(unreached: list[Notice]) -> Iterator[Finding]:
    for code in dict.fromkeys(one.code for one in unreached):
        said = " ".join(one.message for one in unreached if one.code == code)
        yield warning("not_erased", code, said)


def _one_for_each_fault(findings: list[Finding]) -> list[Finding]:
    symptoms = {SYMPTOMS.get(finding.code) for finding in findings}
    return [one for one in findings if (one.code, one.subject) not in symptoms]


def _night(tonight: Tonight, number: int) -> Night:
    new = tonight.scoped.new
    return Night(
        number=number,
        at=now(),
        records=new.height,
        structural=new.select(REPLAYABLE.mean()).item(),
        production_output=new.filter(REPLAYABLE).select("has_output").mean().item(),
    )


def _shares(stretches: Stretches, last: LastRun | None, column: str) -> list[Share]:
    new, before = tally(stretches.new, column), tally(stretches.before, column)
    return largest_shares(new, before, sampled(last, column))
