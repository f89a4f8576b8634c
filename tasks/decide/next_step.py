"""What to do after a verdict; above all, what would settle an inconclusive one."""

from collections import Counter

from switchgate.schemas.decision import Gates, Verdict
from switchgate.schemas.wording import counted
from switchgate.tasks.decide.findings import Findings

FIXES = {
    "panel_check": "Put more capable judges in the pool, freeze it, and run again.",
    "output_cap": "Raise max_output_tokens for the model whose answers were cut, and run again.",
    "no_control": "Find out why the control fails these prompts, or use observed control.",
    "judges": "Read the judges' replies in the report, replace the judge that is failing or "
    "undecided, and run again.",
}


def next_step(verdict: Verdict, gates: Gates, findings: Findings) -> str:
    name, control = findings.candidate.name, findings.snapshot.control.name
    if verdict == "switch":
        return f"Move the traffic in scope to {name}, with the output cap that was tested."
    if verdict == "hold":
        return f"Keep {control}."
    unresolved = Counter(pair.basis for pair in findings.pairs if pair.outcome == "unresolved")
    if unresolved.total() > sum(pair.outcome == "loss" for pair in findings.pairs):
        cause = unresolved.most_common(1)[0][0]
        return (
            f"Deal with the {counted(unresolved.total(), 'unresolved pair')} first. {FIXES[cause]}"
        )
    if gates.savings and gates.savings.estimate is None:
        return 'Give the control its real price, or set min_savings = "none".'
    return "Run again with a larger --sample-size. A finished Run is never extended."
