"""The decide stage: one decision for each candidate, stored once, which completes the Run."""

from switchgate.schemas.decision import CandidateDecision, Cost, Decision
from switchgate.stats.savings import mean_costs
from switchgate.stats.tally import Rates
from switchgate.stats.verdict import contract_gates, verdict
from switchgate.store.history import earlier_runs, is_repeat
from switchgate.store.runs import DECISION, Run
from switchgate.store.status import complete
from switchgate.tasks.decide.evidence import evidence_of
from switchgate.tasks.decide.findings import Findings, count_pairs, findings_of
from switchgate.tasks.decide.next_step import next_step
from switchgate.tasks.decide.notices import notices_for
from switchgate.tasks.decide.reasons import reasons_for


def decide_run(run: Run) -> None:
    if DECISION not in run.files():
        decision = Decision(candidates=[_decide(run, findings) for findings in findings_of(run)])
        run.commit(run.stage_json(DECISION, decision))
    complete(run)


def _decide(run: Run, findings: Findings) -> CandidateDecision:
    snapshot, candidate = findings.snapshot, findings.candidate
    gates = contract_gates(snapshot.contract, len(snapshot.candidates), findings.tallies)
    decided, question = verdict(gates), snapshot.question(candidate)
    earlier = earlier_runs(run.home, snapshot.monitor, question)
    return CandidateDecision(
        name=candidate.name,
        model=candidate.entry.model,
        verdict=decided,
        reasons=reasons_for(decided, gates, findings),
        next_step=next_step(decided, gates, findings),
        panel=snapshot.panels.get(candidate.name, []),
        question=question,
        repeat=is_repeat(earlier, snapshot.sample.size),
        earlier_runs=earlier,
        pairs=count_pairs(findings.pairs),
        pairs_by_stratum={tally.stratum: tally.pairs for tally in findings.tallies},
        gross_loss=Rates.of(findings.tallies).loss,
        gates=gates,
        evidence=evidence_of(findings),
        cost=_cost(findings),
        notices=notices_for(findings),
    )


def _cost(findings: Findings) -> Cost | None:
    if not any(tally.costs for tally in findings.tallies):
        return None
    control, candidate = mean_costs(findings.tallies)
    replays = (*findings.control_replays.values(), *findings.replays.values())
    return Cost(
        control_usd=control,
        candidate_usd=candidate,
        monthly_savings_usd=(control - candidate) * findings.snapshot.contract.monthly_volume,
        estimated=any(replay.estimated for replay in replays),
    )
