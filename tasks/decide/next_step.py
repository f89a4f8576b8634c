"""What to do after a verdict; above all, what would settle an inconclusive one."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator

from switchgate.schemas.decision import CHECK_MUST_CATCH, CHECK_PAIRS, FollowUp
from switchgate.schemas.rows import Basis, Pair, PanelCheck
from switchgate.schemas.wording import counted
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


def next_step(findings: Findings, rerun: Rerun, repeat: bool) -> tuple[str, FollowUp | None]:
    if findings.verdict == "switch" and repeat:
        return "Before you move any traffic, find out why an earlier Run gave no switch.", None
    if findings.verdict == "switch":
        name = findings.candidate.name
        return f"Move the traffic in scope to {name}, with the output cap that was tested.", None
    if findings.verdict == "hold":
        return f"Keep {findings.snapshot.control.name}.", None
    if remedy := next(_remedies(findings), None):
        return remedy, None
    return follow_up(findings, rerun)


def _remedies(findings: Findings) -> Iterator[str]:
    """What keeps it inconclusive that a larger sample would not cure, the most pressing first."""
    if findings.failed_check:
        yield f"{fix_unresolved(findings)} Then run it again."
    yield from _of_terms(findings, sampled=False)
    if findings.snapshot.sample.benchmark:
        fresh = shlex.join(["switchgate", "run", findings.snapshot.monitor_file])
        yield f"For a verdict on a switch, run on a fresh sample: `{fresh}`."
    still_open = findings.gates_with("uncertain")
    if any(term.awaits_unresolved(subject, findings.observed) for term, subject, _ in still_open):
        yield f"{fix_unresolved(findings)} Then run a larger sample, so that it is no repeat."
    yield from _of_terms(findings, sampled=True)


def _of_terms(findings: Findings, *, sampled: bool) -> Iterator[str]:
    for term, _, gate in findings.gates_with("uncertain"):
        if term.is_sampled == sampled and (remedy := term.remedy(gate, findings.observed)):
            yield remedy


def fix_unresolved(findings: Findings) -> str:
    if findings.failed_check:
        return _fix_check(findings, findings.failed_check)
    unresolved = unresolved_causes(findings.pairs)
    fix = FIXES[unresolved.most_common(1)[0][0]]
    return f"Deal with the {counted(unresolved.total(), 'unresolved pair')} first. {fix}"


def _fix_check(findings: Findings, check: PanelCheck) -> str:
    """Where the control gave too few answers to check the judges on, they are not at fault."""
    if check.pairs < CHECK_MUST_CATCH:
        endings = Counter(one.ending for one in findings.control_replays.values())
        causes = {"capped": "output_cap", "failed": "no_control"}
        commonest = max(endings, key=endings.__getitem__, default="")
        return FIXES[causes.get(commonest, "too_long")]
    return GET_VERDICTS if findings.unread_in_check.total() >= CHECK_PAIRS else FIXES["panel_check"]


def unresolved_causes(pairs: Iterable[Pair]) -> Counter[Basis]:
    return Counter(pair.basis for pair in pairs if pair.outcome == "unresolved")
