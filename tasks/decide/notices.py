"""What stands beside a verdict because it would mislead without it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import chain

from switchgate.schemas.decision import EarlierRun
from switchgate.schemas.extension import built_in
from switchgate.schemas.notice import Notice
from switchgate.schemas.rows import PairFigures
from switchgate.schemas.snapshot import NOTABLE_UNCOVERED
from switchgate.schemas.wording import by_cause, counted, percent
from switchgate.stats.bounds import lower
from switchgate.store.history import is_repeat
from switchgate.tasks.decide.agents import losses_by_trace
from switchgate.tasks.decide.evidence import preference_of
from switchgate.tasks.decide.findings import Findings
from switchgate.tasks.decide.judge_notices import judge_notices
from switchgate.tasks.decide.replay_notices import replay_notices

FEWEST_IN_CLUSTER = 3
REPEAT = Notice(
    code="repeat",
    message="Asking until the answer is a switch defeats the error rate, so this one passes --gate "
    "only with --accept-repeat.",
)


def notices_for(findings: Findings, earlier: Sequence[EarlierRun]) -> list[Notice]:
    checks = (
        *(
            losses_by_trace,
            _clustered_losses,
            _minority_losses,
            _imitations,
            _empty_at_first,
            _retried,
        ),
        *(_lean_to_control, replay_notices, judge_notices, _not_covered),
    )
    found = (notice for check in checks for notice in check(findings))
    added = (one.notices(findings.snapshot) for one in built_in() if one.notices)
    asked_before = _asked_before(findings, earlier) if findings.verdict == "switch" else ()
    return [*asked_before, *chain(*added), *found]


def _asked_before(findings: Findings, earlier: Sequence[EarlierRun]) -> Iterator[Notice]:
    if is_repeat(earlier, findings.snapshot.sample.requested):
        yield REPEAT
    for run in [run for run in earlier if run.verdict == "hold" and run.differences][:1]:
        yield Notice(
            code="held_before",
            message=f"This switch follows a hold under other terms. Since Run {run.run_id}, "
            f"{' and '.join(run.differences)}. Terms that were chosen to pass prove less.",
        )


def _clustered_losses(findings: Findings) -> Iterator[Notice]:
    """Small categories are looked at too, though the sample pools them."""
    contract = findings.snapshot.contract
    by_category: dict[str, list[PairFigures]] = defaultdict(list)
    for unit in findings.units:
        by_category[unit.category].append(unit)
    noun = "pairs" if contract.unit == "call" else "tasks"
    for category, pairs in sorted(by_category.items()):
        if category not in contract.critical and _stands_out(findings, pairs, len(by_category)):
            yield Notice(
                code="clustered_losses",
                message=f'Losses cluster in "{category}": {_losses(pairs)} of its {len(pairs)} '
                f"{noun}. It is not critical, so only the overall gate counts them. If it matters, "
                "name it as critical and run again.",
            )


def _stands_out(findings: Findings, pairs: list[PairFigures], categories: int) -> bool:
    """Whether these lose more than a critical category may, and surely more than the rest."""
    contract, lost = findings.snapshot.contract, _losses(pairs)
    rate, others = lost / len(pairs), len(findings.units) - len(pairs)
    if lost < FEWEST_IN_CLUSTER or rate <= contract.allowed_critical_loss or not others:
        return False
    size = len(pairs) / findings.conversation_factor(pairs)
    elsewhere = (_losses(findings.units) - lost) / others
    return lower(rate, size, contract.alpha / categories) > elsewhere


def _losses(pairs: list[PairFigures]) -> int:
    return sum(pair.outcome == "loss" for pair in pairs)


def _minority_losses(findings: Findings) -> Iterator[Notice]:
    passed = {pair.draw for pair in findings.pairs if pair.outcome in ("level", "win")}
    doubted = passed & {one.draw for one in findings.judgments if one.score == -2}
    # Under vote rule 2, a second such score makes a pair disputed, and one alone is mostly noise.
    if doubted and findings.verdict != "hold" and findings.snapshot.vote_rule == 1:
        undoes = _would_undo_switch(findings, doubted)
        yield Notice(
            code="switch_in_doubt" if undoes else "minority_losses",
            message=f"In {counted(len(doubted), 'pair')} that the panel passed, some judge saw a "
            "material loss in one order or both. There may be more, since a judge is not asked "
            f"where it cannot change the outcome.{undoes}",
        )


def _imitations(findings: Findings) -> Iterator[Notice]:
    if flagged := {pair.draw for pair in findings.pairs if pair.imitation}:
        yield Notice(
            code="imitation",
            message=f"In {counted(len(flagged), 'pair')}, an answer imitates the judge prompt's "
            "markers or a verdict. It stayed inside its own block, but a judge may still have been "
            f"swayed.{_would_undo_switch(findings, flagged)}",
        )


def _empty_at_first(findings: Findings) -> Iterator[Notice]:
    replays = findings.replays.values()
    if retried := {one.draw for one in replays if one.empty_attempts and one.ending != "failed"}:
        yield Notice(
            code="empty_at_first",
            message=f"{findings.candidate.name} answered {counted(len(retried), 'prompt')} only "
            "after one or more empty replies, so production would have to retry too."
            f"{_would_undo_switch(findings, retried)}",
        )


def _retried(findings: Findings) -> Iterator[Notice]:
    answered = (one for one in findings.replays.values() if one.ending != "failed")
    retried = [faults for one in answered if (faults := [f for f in one.faults if f != "empty"])]
    if retried:
        yield Notice(
            code="retried",
            message=f"{findings.candidate.name} answered {counted(len(retried), 'prompt')} only "
            f"when asked again ({by_cause(Counter(chain(*retried)))}), so production would have "
            "to retry too. Its latency counts the failed attempts.",
        )


def _lean_to_control(findings: Findings) -> Iterator[Notice]:
    preference = preference_of(findings)
    if preference and round(preference.control, 9) > 0.5 and findings.verdict != "hold":
        yield Notice(
            code="leans_to_control",
            message=f"The control's answer was preferred, if only slightly, on "
            f"{percent(preference.control)} of the traffic, and the candidate's on "
            f"{percent(preference.candidate)}. Slight differences enter no gate, but users may "
            "notice them.",
        )


def _would_undo_switch(findings: Findings, draws: Collection[int]) -> str:
    if findings.verdict == "switch" != findings.counting_as_lost(draws).verdict:
        return " Counted as losses, these pairs would undo the switch: read them first."
    return ""


def _not_covered(findings: Findings) -> Iterator[Notice]:
    coverage = findings.snapshot.coverage
    left_out = {
        "out of scope": coverage.records - coverage.in_scope,
        "not replayable": coverage.in_scope - coverage.replayable,
        "without a usable logged answer": coverage.unanswered,
        "in tasks that cannot be replayed whole": coverage.stranded,
        "without a known answer": coverage.without_truth,
        "that some host cannot take, by estimate": coverage.set_aside,
    }
    share = sum(left_out.values()) / coverage.records
    if share >= NOTABLE_UNCOVERED:
        causes = ", ".join(f"{count:,} {cause}" for cause, count in left_out.items() if count)
        yield Notice(
            code="not_covered",
            message=f"{percent(share)} of the logged records could not be drawn ({causes}). "
            "Nothing here speaks for that traffic.",
        )
