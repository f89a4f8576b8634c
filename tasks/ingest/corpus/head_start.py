"""Loads Great Expectations in a second process, while this one loads Prefect.

Each takes seconds. The second process checks one part and ends, so a Run never holds its memory.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa

    from switchgate.schemas.readiness import Miss

_waiting: list["subprocess.Popen[bytes]"] = []


@contextmanager
def head_start() -> Iterator[None]:
    if "great_expectations" not in sys.modules:
        command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
        _waiting.append(
            subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        )
    try:
        yield
    finally:
        dismiss()


def dismiss() -> None:
    while _waiting:
        with _waiting.pop() as process:
            process.kill()


def validated(narrow: "pa.Table", reasons: list[str]) -> list["Miss"]:
    if _waiting:
        process = _waiting.pop()
        said, _ = process.communicate(pickle.dumps((narrow, reasons)))
        if process.returncode == 0:
            return list(pickle.loads(said))
    # A part that breaks an invariant is checked again here, which raises the error in its place.
    from switchgate.tasks.ingest.corpus.validation import validate_part

    return validate_part(narrow, reasons)


def _check_one_part() -> None:
    gc.disable()
    answer, sys.stdout = sys.stdout.buffer, sys.stderr
    from switchgate.tasks.ingest.corpus.validation import validate_part

    pickle.dump(validate_part(*pickle.load(sys.stdin.buffer)), answer)
    answer.flush()
    # The caller is waiting, and an orderly exit would take another second.
    os._exit(0)


if __name__ == "__main__":
    _check_one_part()
