"""What is doubtful about the files that a corpus was read from."""

import glob
from collections.abc import Iterator, Sequence
from pathlib import Path

from switchgate.schemas.monitor import Monitor
from switchgate.schemas.notice import Notice
from switchgate.schemas.source import Source
from switchgate.schemas.wording import first_few
from switchgate.tasks.ingest.readiness.measuring import MAX_LISTED


def source_warnings(sources: Sequence[Source], monitor: Monitor) -> Iterator[Notice]:
    yield from _rotated_out_of_sight(sources, monitor)
    if edited := [source.name for source in sources if source.rewritten and not source.replaced]:
        yield Notice(
            code="source_edited",
            message=f"Edited since it was first read: {first_few(edited)}. Records that were "
            "already stored keep their old answers and labels, even where the line is gone. "
            f"{monitor.command('ingest', '--reingest')} takes them as they are now.",
        )
    for name in [each.name for each in sources if not each.tally.calls][:MAX_LISTED]:
        message = f"{name} holds no model calls. `switchgate check` on it says what it seems to be."
        yield Notice(code="no_model_calls", message=message)


def _rotated_out_of_sight(sources: Sequence[Source], monitor: Monitor) -> Iterator[Notice]:
    """A log that another took the place of, with its rotated copy lying unread beside it."""
    read = {monitor.locate(source.name).resolve() for source in sources}
    for name in sorted({source.name for source in sources if source.replaced})[:MAX_LISTED]:
        if copies := [
            path for path in _rotated(monitor.locate(name)) if path.resolve() not in read
        ]:
            yield Notice(
                code="rotated_unread",
                message=f"{name} seems to have been rotated to {copies[0].name}, which is not "
                "read. Calls that were logged between an ingest and a rotation are missing. Under "
                "[traffic] paths, name the folder, or a glob that matches both files.",
            )


def _rotated(log: Path) -> list[Path]:
    """As logrotate and Python's logging name them: app.jsonl.1, app.jsonl-20260531.gz."""
    return sorted(log.parent.glob(f"{glob.escape(log.name)}[.-][0-9]*"))
