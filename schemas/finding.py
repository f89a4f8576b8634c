"""What an audit tells a person of."""

from typing import Literal

from pydantic import Field

from switchgate.schemas.base import Json, Shape

Severity = Literal["blocking", "warning"]


class Finding(Shape):
    # It becomes part of a Prefect event's name.
    code: str = Field(pattern=r"^[a-z][a-z0-9_]{0,63}$")
    # Blocking: no Run could start or be trusted, or the last verdict should not be acted on.
    severity: Severity
    message: str
    # What it is about, where one code can be found several times: a category, a model.
    subject: str = ""
    figures: Json = {}

    @property
    def id(self) -> str:
        """The same from night to night, while its figures move."""
        return f"{self.severity}:{self.code}:{self.subject}"


def warning(code: str, subject: str, message: str) -> Finding:
    return Finding(code=code, severity="warning", subject=subject, message=message)
