"""What a decision says of an agent: how the two sides use tools, and how its tasks fared."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from switchgate.schemas.decision import ToolUse
from switchgate.schemas.notice import Notice
from switchgate.schemas.sample import MANY_STEPS
from switchgate.schemas.wording import counted
from switchgate.tasks.decide.findings import Findings


def tool_use(findings: Findings) -> list[ToolUse]:
    """The tools on which the sides differ most come first."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for pair in findings.pairs:
        for tool in {*pair.control_tools, *pair.candidate_tools}:
            way = "other_arguments" if tool in pair.other_arguments else "alike"
            way = way if tool in pair.candidate_tools else "control_alone"
            way = way if tool in pair.control_tools else "candidate_alone"
            counts[tool].update([way, *["lost"] * (pair.outcome == "loss")])
    found = [ToolUse(tool=tool, **counts[tool]) for tool in sorted(counts)]
    return sorted(found, key=lambda one: (-one.lost, one.alike - one.steps))


def losses_by_trace(findings: Findings) -> Iterator[Notice]:
    """Most of an agent's steps are easy, so they drown the one that spoils its task."""
    snapshot = findings.snapshot
    if snapshot.contract.unit == "task" or snapshot.coverage.steps_per_task < MANY_STEPS:
        return
    traces: dict[object, list[bool]] = defaultdict(list)
    for pair in findings.pairs:
        draw = findings.draws[pair.draw]
        traces[draw.conversation or draw.draw].append(pair.outcome == "loss")
    yield Notice(
        code="lost_in_traces",
        message=f"This counts single calls, and the usual call here is one of "
        f"{snapshot.coverage.steps_per_task:.0f} steps of a trace. The candidate lost a step in "
        f"{sum(map(any, traces.values())):,} of the {counted(len(traces), 'sampled trace')}, and "
        "their other steps were not tried. One lost step can spoil a task. To count whole tasks, "
        'set unit = "task" under [contract].',
    )
