"""Keeps a Run's answers as they arrive, so that none is bought again."""

import asyncio
import os
from functools import partial
from typing import NamedTuple
from uuid import uuid4

import msgspec
from upath import UPath

from switchgate.gateway.calls import Answer
from switchgate.store.files import whole_file
from switchgate.store.runs import Run
from switchgate.store.status import SPOOL


class Place(NamedTuple):
    file: UPath
    start: int
    end: int


class Spool:
    """Lines of JSON. Only their places stay in memory, however many answers a Run has."""

    def __init__(self, run: Run) -> None:
        self._folder = run.path(SPOOL)
        self._last: Place | None = None
        self._places: dict[str, Place] = {}
        for file in self._folder.glob("*.jsonl"):
            self._find_answers(file)

    async def read(self, call: str) -> Answer | None:
        if call not in self._places:
            return None
        file, start, end = self._places[call]
        read = partial(file.fs.cat_file, file.path, start=start, end=end)
        # A local read costs less than a thread would. One from a bucket must not stop the loop.
        line = read() if isinstance(file, os.PathLike) else await asyncio.to_thread(read)
        return msgspec.json.decode(line, type=Answer)

    def add(self, answers: list[Answer]) -> None:
        """Returns when they are stored. After a failure, the next go to a new file."""
        lines = [msgspec.json.encode(answer) + b"\n" for answer in answers]
        last, self._last = self._last, None
        # An object in a bucket cannot grow.
        if last and isinstance(last.file, os.PathLike):
            _append(last.file, b"".join(lines))
        else:
            last = Place(self._folder / f"{uuid4().hex}.jsonl", 0, 0)
            with whole_file(last.file) as file:
                file.writelines(lines)
        for answer, line in zip(answers, lines, strict=True):
            last = self._places[answer.call] = Place(last.file, last.end, last.end + len(line))
        self._last = last

    def _find_answers(self, path: UPath) -> None:
        decoder, start = msgspec.json.Decoder(Answer), 0
        with path.open("rb") as file:
            # A kill or a full disk can leave half a line at the end of a file.
            for line in filter(lambda line: line.endswith(b"\n"), file):
                self._places[decoder.decode(line).call] = Place(path, start, start + len(line))
                start += len(line)


def _append(path: os.PathLike[str], lines: bytes) -> None:
    with open(path, "ab") as file:  # noqa: PTH123 (UPath's own open costs as much as the write)
        file.write(lines)
        file.flush()
        os.fsync(file.fileno())
