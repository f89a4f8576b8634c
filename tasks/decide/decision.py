"""The decide stage: one decision for each candidate, stored once, which completes the Run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil

from switchgate.schemas.answers import Fields
from switchgate.schemas.base import Json
from switchgate.schemas.decision import (
    CHECK_MUST_CATCH,
    CandidateDecision,
    Cost,
    Decision,
    Stop,
)
from switchgate.schemas.wording import by_cause, counted, first_few
from switchgate.stats.savings import call_costs
from switchgate.store.history import earlier_runs, is_repeat
from switchgate.store.runs import DECISION, Run
from switchgate.store.spend import keep_of_allowance
from switchgate.store.status import complete, require_current
from switchgate.tasks.decide.agents import tool_use
from switchgate.tasks.decide.answer_notices import advise_rules, doubts_on, faulty_fields, slips_in
from switchgate.tasks.decide.climb import climb_of, ends_of_climb
from switchgate.tasks.decide.evidence import evidence_of, preference_of
from switchgate.tasks.decide.fields import fields_of, unused_rules_of
from switchgate.tasks.decide.findings import Findings, count_pairs, findings_of
from switchgate.tasks.decide.follow_up import Rerun
from switchgate.tasks.decide.known_answers import known_answers_of
from switchgate.tasks.decide.next_step import next_step
from switchgate.tasks.decide.notices import notices_for
from switchgate.tasks.decide.pilot import pilot_advice
from switchgate.terms.loss import CriticalLoss, OverallLoss
from switchgate.terms.verdict import break_even_recall

DECIDING = {"switch": "pass", "hold": "fail", "inconclusive": "uncertain"}
LOSSES = (OverallLoss.key, CriticalLoss.key)


def decide_run(run: Run) -> None:
    if DECISION not in run.files():
        # A team's own flow may call this task alone, and governance may have moved mid-Run.
        require_current(run)
        unused = unused_rules_of(run)
        tested = [replace(one, unused_rules=unused) for one in findings_of(run)]
        found = ends_of_climb(tested) if run.snapshot().ladder else tested
        rerun = Rerun(run, [one.candidate.name for one in found if one.verdict != "inconclusive"])
        decided = [_decide(one, rerun) for one in found]
        decision = Decision(candidates=decided, ladder=climb_of(tested, decided), stop=_stop(found))
        if decision.stop:
            keep_of_allowance(run, _steps_started(found[0]))
        run.commit(run.stage_json(DECISION, decision))
    complete(run)


def _steps_started(findings: Findings) -> int:
    """Without those of the Runs that it carries on."""
    assert findings.schedule, "only a sequential Run leaves prompts unbought"
    sample = findings.snapshot.sample
    steps = sum(findings.draws[first].steps for first in findings.schedule.started)
    return max(0, steps - sample.steps_of(sample.requested - sample.new_prompts))


def _stop(found: Sequence[Findings]) -> Stop | None:
    snapshot, draws, schedule = found[0].snapshot, found[0].draws, found[0].schedule
    if not schedule:
        return None
    read = Counter(draws[draw].stratum for draw in {draw for draw, _ in schedule.read()})
    inconclusive = [one.candidate.name for one in found if one.verdict == "inconclusive"]
    is_climbing = all(one.verdict == "switch" for one in found)
    next_rung = [schedule.next_rung] if is_climbing and schedule.next_rung else []
    return Stop(
        read={one.id: read[one.id] for one in snapshot.sample.strata},
        started=len(schedule.started),
        undecided=[name for name in inconclusive if name in schedule.running] + next_rung,
    )


def _decide(findings: Findings, rerun: Rerun) -> CandidateDecision:
    run, snapshot, candidate = findings.run, findings.snapshot, findings.candidate
    advice, follow_up = None, None
    # A pilot asks nothing, and a benchmark is meant to be run again in each cycle.
    earlier = earlier_runs(run.home, snapshot, candidate) if snapshot.can_switch else []
    repeat, is_judged = is_repeat(earlier, snapshot.sample.requested), bool(snapshot.panels)
    fields, known = fields_of(findings), known_answers_of(findings)
    if slips := list(slips_in(findings, fields)):
        step = " ".join([*(one.fix for one in slips), "Then run it again."])
    elif snapshot.pilot:
        step, advice = pilot_advice(findings)
        if rules := advise_rules(fields):
            step = f"{rules} Without them: {step}"
    else:
        step, follow_up = next_step(findings, rerun, earlier)
    break_even = None
    if is_judged and findings.verdict == "switch":
        break_even = break_even_recall(findings.terms, findings.observed)
    return CandidateDecision(
        name=candidate.name,
        model=", ".join(one.entry.model for one in snapshot.models_of(candidate)),
        route=None if candidate.is_lone else candidate,
        verdict=findings.verdict,
        reasons=[*(one.cause for one in slips), *_reasons(findings, fields)],
        next_step=step,
        panel=snapshot.judges_of(candidate),
        question=snapshot.question(candidate),
        repeat=repeat,
        earlier_runs=earlier,
        pairs=count_pairs(findings.units),
        pairs_by_stratum={id_: count_pairs(own) for id_, own in findings.by_stratum.items()},
        steps=count_pairs(findings.pairs) if snapshot.sample.unit == "task" else None,
        tools=tool_use(findings),
        disputed=sum(
            one.basis == "disputed" and one.outcome == "unresolved" for one in findings.units
        ),
        gross_loss=findings.rates.loss,
        judge_recall=findings.observed.recall if is_judged else None,
        break_even_recall=break_even,
        gates=findings.gates,
        evidence=evidence_of(findings),
        cost=_cost(findings),
        notices=[*doubts_on(known), *notices_for(findings, earlier)],
        preference=preference_of(findings),
        follow_up=follow_up,
        pilot=advice,
        fields=fields,
        known_answers=known,
        **_details(findings),
    )


def _details(findings: Findings) -> Json:
    held = (term for term in findings.terms if findings.gates.of(term.key))
    return {key: value for term in held for key, value in term.details(findings.observed).items()}


def _cost(findings: Findings) -> Cost | None:
    snapshot, costs = findings.snapshot, call_costs(findings.overall)
    if snapshot.pilot or not costs:
        return None
    route, volume = findings.candidate, snapshot.contract.monthly_volume
    control, candidate = costs
    # A verification's scope is the moved traffic alone.
    coverage = (
        Run(findings.run.home, snapshot.verifies).snapshot() if snapshot.verifies else snapshot
    ).coverage
    calls = volume * coverage.share_of_use * (route.call_share or route.share)
    replays = (*findings.control_replays.values(), *findings.replays.values())
    return Cost(
        control_usd=control,
        candidate_usd=candidate,
        monthly_savings_usd=(control - candidate) * calls,
        monthly_calls=ceil(calls) if calls < volume else None,
        estimated=any(replay.estimated for replay in replays),
    )


def _reasons(findings: Findings, fields: Fields | None) -> list[str]:
    deciding = findings.gates_with(DECIDING[findings.verdict])
    reasons = [term.reason(subject, gate, findings.observed) for term, subject, gate in deciding]
    if findings.verdict != "switch" and any(term.key in LOSSES for term, _, _ in deciding):
        reasons += faulty_fields(fields)
    if findings.snapshot.pilot:
        reasons = ["A pilot sets the control against itself, and decides nothing."]
    elif findings.verdict == "inconclusive" and (used := findings.snapshot.sample.benchmark):
        said = f"Nothing holds it on the benchmark {used}, but only a fresh sample can switch."
        reasons = [said, *reasons]
    if findings.verdict == "inconclusive" and (check := findings.failed_check):
        failed = (
            f"The panel failed its check: it caught {check.caught} of {check.pairs} plainly broken "
            f"answers and must catch {CHECK_MUST_CATCH}, so no real pair was judged. Its judges "
            f"were {first_few(check.panel)}."
        )
        if check.pairs < CHECK_MUST_CATCH:
            failed = (
                f"The panel could not be checked, so no real pair was judged. That takes "
                f"{CHECK_MUST_CATCH} whole answers of the control that the judges can read, and "
                f"there {'was' if check.pairs == 1 else 'were'} {check.pairs}."
            )
        return [failed, *_unread(findings)]
    return reasons


def _unread(findings: Findings) -> Iterator[str]:
    if faults := findings.unread_in_check:
        causes = by_cause(faults)
        yield f"In that check, judges gave no verdict {counted(faults.total(), 'time')} ({causes})."
