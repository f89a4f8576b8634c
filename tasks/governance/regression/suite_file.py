"""The suite's file in the team's repository. It is read whole, and only ever appended to."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.example import Example
from switchgate.schemas.monitor import Monitor
from switchgate.tasks.governance.example_files import read_suite, suite_line


def examples_in_file(monitor: Monitor) -> dict[str, Example]:
    """By key. Of two lines for one request the later counts, as `add` only ever appends."""
    if not monitor.regression.file:
        return {}
    if not (path := monitor.locate(monitor.regression.file)).exists():
        raise InputError(
            f"{path}: the regression suite's file does not exist. Correct [regression] file, or "
            f"start it with {monitor.command('regression add')}."
        )
    examples: dict[str, Example] = {}
    for one in read_suite(path):
        examples[one.key] = replace(filled(one, examples.get(one.key, one)), id=one.id)
    return examples


def append_to_file(monitor: Monitor, examples: Sequence[Example]) -> None:
    if not monitor.regression.file:
        return
    path = monitor.locate(monitor.regression.file)
    try:
        with path.open("a+b") as file:
            file.seek(max(0, file.tell() - 1))
            lines = list(_with_line_ends(file.read(1), examples))
            file.write("".join(lines).encode())
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None


def _with_line_ends(last_byte: bytes, examples: Sequence[Example]) -> Iterator[str]:
    if examples and last_byte not in (b"", b"\n"):
        yield "\n"
    yield from (f"{suite_line(example)}\n" for example in examples)


def filled(held: Example, new: Example) -> Example:
    """The new one may rename it and fill a blank. More would let an edit disarm an example."""
    return replace(new, answer=held.answer or new.answer, category=held.category or new.category)
