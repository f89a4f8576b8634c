"""The mark on a Run that takes a benchmark's old edition."""

from collections.abc import Iterator

from switchgate.schemas.notice import Notice
from switchgate.schemas.snapshot import Snapshot


def old_edition(snapshot: Snapshot) -> Iterator[Notice]:
    state, used = snapshot.governance, snapshot.sample.benchmark
    if state and used and state.is_outgoing(used.name, used.version):
        yield Notice(
            code="old_edition",
            message=f"{used} is the old edition, and may not resemble today's traffic. Its score "
            "is only for comparing the two editions while the transition is open.",
        )
