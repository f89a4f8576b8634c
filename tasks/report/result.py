"""A Run's stored facts, gathered into the one shape that every report is made from."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import ceil
from statistics import median
from typing import Literal

from switchgate.schemas.decision import Decision
from switchgate.schemas.errors import InputError
from switchgate.schemas.notice import Notice
from switchgate.schemas.result import Latency, RunResult, standing
from switchgate.schemas.rows import Draw, Judgment, Pair, Replay
from switchgate.schemas.signoff import Signoff, in_force
from switchgate.schemas.watch import IN_PRODUCTION
from switchgate.schemas.wording import day
from switchgate.store.audits import latest_audit
from switchgate.store.runs import DECISION, Run
from switchgate.store.signoffs import signoffs_of
from switchgate.store.spend import spend_of
from switchgate.store.status import status_of
from switchgate.tasks.report.reviews import reviews_of


def result_of(run: Run) -> RunResult:
    row, snapshot = run.row(), run.snapshot()
    status, pause_reason = status_of(row)
    completed = status == "completed"
    decision = run.decision() if completed else Decision(candidates=[])
    candidates, sizes = decision.candidates, snapshot.sample.sizes()
    if decision.stop:
        read = decision.stop.read
        steps = sizes.steps and len({pair.draw for pair in run.rows(Pair)})
        sizes = sizes.model_copy(
            update={"size": sum(read.values()), "strata": read, "steps": steps}
        )
    may_switch = sorted((one for one in candidates if one.verdict == "switch"), key=standing)
    latency = _latencies(run) if completed else {}
    kept: Literal["all", "prompts"] = "prompts" if completed and snapshot.zero_retention else "all"
    signed = signoffs_of(run.home, row.monitor, run.id)
    return RunResult(
        run_id=run.id,
        monitor=snapshot.monitor,
        status=status,
        pause_reason=pause_reason,
        created_at=row.created_at,
        simulated=snapshot.simulated,
        pilot=snapshot.pilot,
        verifies=snapshot.verifies,
        zero_retention=snapshot.zero_retention,
        control=snapshot.control.name,
        control_mode=snapshot.control_mode,
        same_vendor_reason=snapshot.same_vendor_reason,
        contract_hash=snapshot.contract_hash,
        decision_hash=run.files()[DECISION] if completed else None,
        seed=snapshot.sample.seed,
        sample=sizes,
        coverage=snapshot.coverage,
        spend=spend_of(run),
        candidates=candidates,
        best=may_switch[0].name if may_switch else None,
        ladder=decision.ladder,
        control_latency=latency.get(None),
        latency={name: one for name, one in latency.items() if name},
        served=_served(run, snapshot.control.name) if completed else {},
        warnings=snapshot.notices,
        text="none" if row.purged_at else kept,
        governance=snapshot.governance,
        reviews=reviews_of(run),
        approvals=signed,
        production_findings=_production_findings(run, signed),
        report=str(run.report_path()) if run.report_path().exists() else None,
    )


def completed_result(run: Run) -> RunResult:
    result = result_of(run)
    if result.status != "completed":
        raise InputError(
            f"Run {run.id} is {result.status}, so it has no verdict yet. "
            f"See `switchgate show {run.id}`."
        )
    return result


def _production_findings(run: Run, signed: Sequence[Signoff]) -> list[Notice]:
    """`signed` holds the Run's own sign-offs."""
    if not in_force(signed) or not (audit := latest_audit(run.home, signed[0].monitor)):
        return []
    standing = IN_PRODUCTION.keys() - {one.finding for one in signed if one.at > audit.created_at}
    said = f"The audit of {day(audit.created_at)} found trouble in production."
    return [
        Notice(code=one.code, message=f"{said} {one.message}")
        for one in audit.findings
        if one.subject == run.id and one.code in standing
    ]


def _served(run: Run, control: str) -> dict[str, dict[str, int]]:
    named = [(one.candidate or control, one.served) for one in run.rows(Replay)]
    named += [(one.judge, one.served) for one in run.rows(Judgment)]
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for name, served in named:
        if served:
            counts[name][served] += 1
    return {name: dict(ids.most_common()) for name, ids in sorted(counts.items())}


def _latencies(run: Run) -> dict[str | None, Latency]:
    """A route's is that of its moved traffic."""
    routes, times = run.snapshot().routes, defaultdict[str | None, list[float]](list)
    draws = [] if all(route.is_lone for route in routes) else run.rows(Draw)
    for replay in run.rows(Replay):
        if replay.ending != "failed" and replay.latency_ms is not None:
            category = draws[replay.draw].category if draws else ""
            names = [one.name for one in routes if one.model_for(category) == replay.candidate]
            for side in names if replay.candidate else [None]:
                times[side].append(replay.latency_ms)
    return {
        side: Latency(median_ms=median(taken), p95_ms=sorted(taken)[ceil(0.95 * len(taken)) - 1])
        for side, taken in times.items()
    }
