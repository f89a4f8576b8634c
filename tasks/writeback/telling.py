"""What came of a write-back, in sentences."""

from collections.abc import Iterator

from switchgate.schemas.wording import counted
from switchgate.schemas.writeback import Obstacle, WriteBack

MAX_NAMED = 5
OBSTACLES: dict[Obstacle, tuple[str, str]] = {
    "no_trace_identity": ("without trace identity", "Log each call's trace_id and span_id."),
    "unknown_to_platform": (
        "that the platform does not know",
        "Check the url and the project, and how long the platform keeps traces.",
    ),
    "write_back_off": ("from a platform without write_back = true", "The command writes them."),
}


def sentences(result: WriteBack) -> Iterator[str]:
    yield (
        f"Run {result.run_id} has {counted(result.pairs, 'pair')}: {result.written:,} written "
        f"back, {result.already_written:,} already written, {result.not_writable:,} not writable."
    )
    for reason, (kind, fix) in OBSTACLES.items():
        if sources := [one.source for one in result.not_writable_records if one.reason == reason]:
            named = ", ".join(sources[:MAX_NAMED]) + (", ..." if len(sources) > MAX_NAMED else "")
            yield f"Not writable: {counted(len(sources), 'record')} {kind} ({named}). {fix}"
    for failure in result.failures:
        yield failure.message
    if result.pending:
        yield f"{counted(result.pending, 'pair')} left. {how_to_finish(result.run_id)}"


def how_to_finish(run_id: str) -> str:
    return f"The Run is unchanged, and `switchgate writeback {run_id}` finishes the job."
