"""When a served Monitor's flows start by themselves."""

from typing import Annotated
from zoneinfo import available_timezones

from pydantic import BeforeValidator, field_validator

from switchgate.schemas.base import Shape


def _unless_never(value: object) -> object:
    return None if value is False or str(value).lower() in ("never", "none") else value


# Prefect checks the expression itself, when the Monitor is served.
Cron = Annotated[str | None, BeforeValidator(_unless_never)]


class Schedule(Shape):
    audit: Cron = "0 3 * * *"
    # A Run spends money, so none is scheduled unless asked for.
    run: Cron = None
    timezone: str = "UTC"

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        zones = {zone.lower(): zone for zone in available_timezones()}
        if name.lower() not in zones:
            raise ValueError('must be a time zone such as "Europe/Berlin" or "UTC"')
        return zones[name.lower()]
