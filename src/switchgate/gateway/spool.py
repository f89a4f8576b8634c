"""Keeps a Run's answers as they arrive, so that none is bought again."""

import os
from pathlib import Path
from uuid import uuid4

import msgspec

from switchgate.gateway.calls import Answer
from switchgate.store.files import whole_file
from switchgate.store.retention import SPOOL
from switchgate.store.runs import Run


class Spool:
    def __init__(self, run: Run) -> None:
        self._folder = run.path(SPOOL)
        self._growing: Path | None = None

    def read(self) -> dict[str, Answer]:
        decoder = msgspec.json.Decoder(Answer)
        # A kill or a full disk can leave half a line at the end of a file.
        whole = (file.read_bytes().rpartition(b"\n")[0] for file in self._folder.glob("*.jsonl"))
        return {one.call: one for lines in whole for one in decoder.decode_lines(lines)}

    def add(self, answers: list[Answer]) -> None:
        """Returns when they are stored. After a failure, the next go to a new file."""
        lines = msgspec.json.Encoder().encode_lines(answers)
        growing, self._growing = self._growing, None
        if growing:
            _append(growing, lines)
        else:
            path = self._folder / f"{uuid4().hex}.jsonl"
            with whole_file(path) as file:
                file.write(lines)
            # An object in a bucket cannot grow.
            growing = Path(path) if isinstance(path, os.PathLike) else None
        self._growing = growing


def _append(path: Path, lines: bytes) -> None:
    with path.open("ab") as file:
        file.write(lines)
        file.flush()
        os.fsync(file.fileno())
