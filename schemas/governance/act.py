"""An act of governance, as the journal keeps it: who did what, and when.

An act holds ids and figures. Whatever could quote a message is a file that the act names, under
a key that ends in `_file`.
"""

from datetime import date, datetime

from pydantic import Field

from switchgate.schemas.base import Shape
from switchgate.schemas.tables import now


class Act(Shape):
    """A subclass's name is stored as the act's kind, so it never changes."""

    by: str
    at: datetime = Field(default_factory=now)
    # Its place in the journal, which orders acts whatever the clocks said.
    number: int = 0
    # What the person wrote.
    note_file: str | None = None


class Citation(Act):
    """A passage from a chat that the record may cite. Its words are the note."""

    passage: str
    section: str
    said_on: date | None
