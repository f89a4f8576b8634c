"""The decide stage: one decision for each candidate, stored once, which completes the Run."""

from collections.abc import Iterator

from switchgate.schemas.base import Json
from switchgate.schemas.decision import (
    CHECK_MUST_CATCH,
    CandidateDecision,
    Cost,
    Decision,
)
from switchgate.schemas.wording import by_cause, counted
from switchgate.stats.savings import mean_costs
from switchgate.stats.tally import Rates
from switchgate.store.history import earlier_runs, is_repeat
from switchgate.store.runs import DECISION, Run
from switchgate.store.status import complete, require_current
from switchgate.tasks.decide.evidence import evidence_of, preference_of
from switchgate.tasks.decide.findings import Findings, count_pairs, findings_of
from switchgate.tasks.decide.follow_up import Rerun
from switchgate.tasks.decide.next_step import next_step
from switchgate.tasks.decide.notices import notices_for
from switchgate.tasks.decide.pilot import pilot_advice

DECIDING = {"switch": "pass", "hold": "fail", "inconclusive": "uncertain"}


def decide_run(run: Run) -> None:
    if DECISION not in run.files():
        # A team's own flow may call this task alone, and governance may have moved mid-Run.
        require_current(run)
        found = list(findings_of(run))
        rerun = Rerun(run, [one.candidate.name for one in found if one.verdict != "inconclusive"])
        decision = Decision(candidates=[_decide(findings, rerun) for findings in found])
        run.commit(run.stage_json(DECISION, decision))
    complete(run)


def _decide(findings: Findings, rerun: Rerun) -> CandidateDecision:
    run, snapshot, candidate = findings.run, findings.snapshot, findings.candidate
    question, advice, follow_up = snapshot.question(candidate), None, None
    # A pilot asks nothing, and a benchmark is meant to be run again in each cycle.
    earlier = earlier_runs(run.home, snapshot.monitor, question) if snapshot.can_switch else []
    repeat = is_repeat(earlier, snapshot.sample.size)
    if snapshot.pilot:
        step, advice = pilot_advice(findings)
    else:
        step, follow_up = next_step(findings, rerun, repeat)
    return CandidateDecision(
        name=candidate.name,
        model=candidate.entry.model,
        verdict=findings.verdict,
        reasons=_reasons(findings),
        next_step=step,
        panel=snapshot.panels.get(candidate.name, []),
        question=question,
        repeat=repeat,
        earlier_runs=earlier,
        pairs=count_pairs(findings.pairs),
        pairs_by_stratum={tally.stratum: tally.pairs for tally in findings.tallies},
        gross_loss=Rates.of(findings.tallies).loss,
        gates=findings.gates,
        evidence=evidence_of(findings),
        cost=_cost(findings),
        notices=notices_for(findings, repeat),
        preference=preference_of(findings),
        follow_up=follow_up,
        pilot=advice,
        **_details(findings),
    )


def _details(findings: Findings) -> Json:
    held = (term for term in findings.terms if findings.gates.of(term.key))
    return {key: value for term in held for key, value in term.details(findings.observed).items()}


def _cost(findings: Findings) -> Cost | None:
    if findings.snapshot.pilot or not any(tally.costs for tally in findings.tallies):
        return None
    control, candidate = mean_costs(findings.tallies)
    replays = (*findings.control_replays.values(), *findings.replays.values())
    return Cost(
        control_usd=control,
        candidate_usd=candidate,
        monthly_savings_usd=(control - candidate) * findings.snapshot.contract.monthly_volume,
        estimated=any(replay.estimated for replay in replays),
    )


def _reasons(findings: Findings) -> list[str]:
    deciding = findings.gates_with(DECIDING[findings.verdict])
    reasons = [term.reason(subject, gate, findings.observed) for term, subject, gate in deciding]
    if findings.snapshot.pilot:
        reasons = ["A pilot sets the control against itself, and decides nothing."]
    elif findings.verdict == "inconclusive" and (used := findings.snapshot.sample.benchmark):
        said = f"Nothing holds it on the benchmark {used}, but only a fresh sample can switch."
        reasons = [said, *reasons]
    if findings.verdict == "inconclusive" and (check := findings.failed_check):
        failed = (
            f"The panel failed its check: it caught {check.caught} of {check.pairs} plainly broken "
            f"answers and must catch {CHECK_MUST_CATCH}, so no real pair was judged."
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
