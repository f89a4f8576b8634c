"""What to do after a verdict; above all, what would settle an inconclusive one."""

import shlex
from collections import Counter

from switchgate.schemas.decision import FollowUp
from switchgate.schemas.wording import counted
from switchgate.stats.votes import CHECK_PAIRS
from switchgate.tasks.decide.findings import Findings
from switchgate.tasks.decide.follow_up import Rerun, follow_up

FIXES = {
    "panel_check": "Put more capable judges in the pool and freeze it, unless the control's own "
    'answers are at fault. For labels or fields, set compare = "exact" or "json".',
    "output_cap": "Raise max_output_tokens for the model whose answers were cut.",
    "no_control": "Find out why the control fails these prompts, or use observed control.",
    "too_long": "Seat judges with a larger context window, or correct their context_tokens.",
    "judges": "Read the judges' replies in the report, and replace the judge that is failing or "
    "undecided.",
}
GET_VERDICTS = (
    "Seat judges that reply with the JSON object that they are asked for. Where their replies were "
    "capped, raise their max_output_tokens."
)
RECORD_AN_ANSWER = 'The control no longer answers them, so give each an "answer" in the suite.'


def next_step(findings: Findings, rerun: Rerun, repeat: bool) -> tuple[str, FollowUp | None]:
    if findings.verdict == "switch" and repeat:
        return "Before you move any traffic, find out why an earlier Run gave no switch.", None
    if findings.verdict == "switch":
        name = findings.candidate.name
        return f"Move the traffic in scope to {name}, with the output cap that was tested.", None
    if findings.verdict == "hold":
        return f"Keep {findings.snapshot.control.name}.", None
    if (suite := findings.gates.regressions) and suite.status == "uncertain":
        return f"{_fix_suite(findings)} Then run a larger sample, so that it is no repeat.", None
    if findings.snapshot.sample.benchmark and not findings.failed_check:
        fresh = shlex.join(["switchgate", "run", findings.snapshot.monitor_file])
        return f"For a verdict on a switch, run on a fresh sample: `{fresh}`.", None
    if _unresolved_are_the_cause(findings):
        return (
            f"{fix_unresolved(findings)} Then run a larger sample, so that it is no repeat.",
            None,
        )
    if (savings := findings.gates.savings) and savings.estimate is None:
        return 'Give the control its real price, or set min_savings = "none".', None
    return follow_up(findings, rerun)


def fix_unresolved(findings: Findings) -> str:
    unresolved = Counter(pair.basis for pair in findings.pairs if pair.outcome == "unresolved")
    cause = unresolved.most_common(1)[0][0]
    if cause == "panel_check":
        return GET_VERDICTS if findings.unread_in_check.total() >= CHECK_PAIRS else FIXES[cause]
    return f"Deal with the {counted(unresolved.total(), 'unresolved pair')} first. {FIXES[cause]}"


def _fix_suite(findings: Findings) -> str:
    causes = Counter(pair.basis for pair in findings.suite_pairs if pair.outcome == "unresolved")
    cause = causes.most_common(1)[0][0]
    fix = RECORD_AN_ANSWER if cause == "no_control" else FIXES[cause]
    return f"Deal with the regression suite's unresolved examples first. {fix}"


def _unresolved_are_the_cause(findings: Findings) -> bool:
    """Whether they outnumber the losses behind some loss gate that is still open."""
    gates = findings.gates
    behind = [(gates.overall, findings.tallies)] + [
        (gates.critical[one.stratum], [one]) for one in findings.tallies if one.critical
    ]
    is_open = gates.failures is not None and gates.failures.status == "uncertain"
    if is_open and sum(one.cut_off - one.failures for one in findings.tallies) > 0:
        return True
    return any(
        sum(one.pairs.unresolved - one.pairs.loss for one in tallies) > 0
        for gate, tallies in behind
        if gate.status == "uncertain"
    )
