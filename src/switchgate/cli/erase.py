"""The command that erases a person's records."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter
from rich.console import RenderableType

from switchgate.cli.arguments import MonitorFile
from switchgate.cli.exits import BAD_INPUT, DONE
from switchgate.cli.terminal import JsonFlag, Output, line

if TYPE_CHECKING:
    from switchgate.schemas.privacy import Erased

Ids = Annotated[tuple[str, ...], Parameter(consume_multiple=False)]


def erase(
    monitor: MonitorFile,
    /,
    *,
    call: Annotated[Ids, Parameter(name="--id")] = (),
    conversation: Ids = (),
    user: Ids = (),
    json: JsonFlag = False,
) -> int:
    """Erase a person's records with every stored copy, and keep them out of later ingests.

    Args:
        call: A call's id in the log. Each option may be repeated.
        conversation: A conversation's or a trace's id.
        user: A user's id, as the request or user_field has it.
    """
    from switchgate.schemas.monitor_file import load_monitor
    from switchgate.store.home import Home
    from switchgate.tasks.erase.erasing import erase_person
    from switchgate.tasks.erase.records import Person
    from switchgate.tasks.erase.runs import BUSY

    person = Person(*([id_.strip() for id_ in ids] for ids in (call, conversation, user)))
    erased = erase_person(Home(), load_monitor(monitor), person)
    Output(json).show(erased, lambda: _summary(erased))
    return BAD_INPUT if any(one.code == BUSY for one in erased.unreached) else DONE


def _summary(erased: "Erased") -> Iterator[RenderableType]:
    if said := erased.in_words():
        yield line(f"{said} Decisions and figures stay.")
    else:
        said = f"Nothing that {erased.monitor} has stored matches."
        yield line(f"{said} Check the id: it must be as in the log, letter case too.", "yellow")
    yield line("Later ingests keep such calls out.")
    if erased.unreached:
        yield from (line(), line("Not reached", "bold yellow"))
        yield from (line(f"  {one.message}") for one in erased.unreached)
