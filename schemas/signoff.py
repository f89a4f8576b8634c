"""What a person signs after a switch. It is only ever added to, and changes no decision."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from pydantic import Field

from switchgate.schemas.base import Shape, is_unset
from switchgate.schemas.errors import InputError
from switchgate.schemas.review import MAX_NAME
from switchgate.schemas.tables import login_name
from switchgate.schemas.wording import day

SignedAct = Literal["approved", "withdrawn", "acknowledged"]
WORDS = {"approved": "Approved", "withdrawn": "Approval withdrawn", "acknowledged": "acknowledged"}


class Signoff(Shape):
    # Orders the acts, whatever the clocks said.
    number: int = 0
    monitor: str
    # Both are empty where a finding about the traffic itself is acknowledged.
    run_id: str
    candidate: str
    act: SignedAct
    # The code of the finding that was acknowledged.
    finding: str | None = Field(None, exclude_if=is_unset)
    by: str
    at: datetime
    note: str = ""
    # The time of the newest record when it was signed. The watch begins there.
    logged_until: datetime | None = Field(None, exclude=True)
    # Whether it was sent at once to a Prefect server that lasts. If not, the next audit sends it.
    announced: bool = Field(False, exclude=True)

    def in_words(self, *, with_note: bool = True) -> str:
        what = " ".join(filter(None, [self.finding, WORDS[self.act]]))
        note = f' Note: "{" ".join(self.note.split())}"' if self.note and with_note else ""
        return f"{what} by {self.by} on {day(self.at)}.{note}"


def in_force(signoffs: Iterable[Signoff]) -> list[Signoff]:
    """The approvals that have not been withdrawn, oldest first."""
    last = {(one.run_id, one.candidate): one for one in signoffs if one.act != "acknowledged"}
    return sorted((one for one in last.values() if one.act == "approved"), key=lambda s: s.number)


def signer(by: str | None) -> str:
    """Who an act is recorded as. It is the person's own word, as nobody logs in."""
    name = login_name() if by is None else " ".join(by.split())
    if not 0 < len(name) <= MAX_NAME or not name.isprintable():
        raise InputError(f"--by takes a name of 1 to {MAX_NAME} printable characters.")
    return name
