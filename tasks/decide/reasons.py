"""A verdict in words: the gates that decided it."""

from collections.abc import Iterator

from switchgate.schemas.decision import Gate, Gates, Regressions
from switchgate.schemas.wording import counted, first_few, percent
from switchgate.stats.votes import CHECK_MUST_CATCH
from switchgate.tasks.decide.findings import Findings

DECIDING = {"switch": "pass", "hold": "fail", "inconclusive": "uncertain"}


def reasons_for(findings: Findings) -> list[str]:
    deciding = DECIDING[findings.verdict]
    reasons = [text for gate, text in _gates(findings.gates, findings) if gate.status == deciding]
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
        return [failed, *_unread(findings)]
    return reasons


def _unread(findings: Findings) -> Iterator[str]:
    if faults := findings.unread_in_check:
        causes = ", ".join(f"{fault} {count}".replace("_", " ") for fault, count in faults.items())
        yield f"In that check, judges gave no verdict {counted(faults.total(), 'time')} ({causes})."


def _gates(gates: Gates, findings: Findings) -> Iterator[tuple[Gate, str]]:
    is_net = findings.snapshot.contract.measure == "net"
    yield gates.overall, _loss("Overall net loss" if is_net else "Overall loss", gates.overall)
    for category, gate in gates.critical.items():
        yield gate, _loss(f'Loss in the critical category "{category}"', gate)
    if gates.failures:
        yield gates.failures, _loss("The share of failed or malformed answers", gates.failures)
    if gates.savings:
        yield gates.savings, _savings(gates.savings)
    if gates.regressions and findings.regressions:
        yield gates.regressions, _regressions(gates.regressions, findings.regressions)


def _regressions(gate: Gate, found: Regressions) -> str:
    said = (
        f"Of the suite's {counted(found.examples, 'example')}, {_listed(found.regressed)} regressed"
    )
    if found.unresolved:
        said += f" and {_listed(found.unresolved)} could not be resolved"
    return f"{said}; {gate.limit:.0f} may regress."


def _listed(ids: list[str]) -> str:
    return f"{len(ids)} ({first_few(ids)})" if ids else "none"


def _loss(subject: str, gate: Gate) -> str:
    allowed = f"the {percent(gate.limit)} allowed"
    finding = {
        "pass": f"is at most {percent(gate.upper)}, within {allowed}",
        "fail": f"is at least {percent(gate.lower)}, above {allowed}",
        "uncertain": f"lies between {_span(gate)}, on both sides of {allowed}",
    }
    return f"{subject} {finding[gate.status]}."


def _savings(gate: Gate) -> str:
    if gate.estimate is None:
        return "Savings cannot be measured, because the control's answers cost nothing."
    required = f"the {percent(gate.limit)} required"
    finding = {
        "pass": f"are at least {percent(gate.lower)}, which meets {required}",
        "fail": f"are at most {percent(gate.upper)}, short of {required}",
        "uncertain": f"lie between {_span(gate)}, on both sides of {required}",
    }
    return f"Savings {finding[gate.status]}."


def _span(gate: Gate) -> str:
    return f"{percent(gate.lower)} and {percent(gate.upper)}"
