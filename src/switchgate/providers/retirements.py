"""When a model is shut down, or its id is given to another model, as retirements.toml has it."""

import tomllib
from datetime import UTC, date, datetime
from functools import cache
from importlib.resources import files

from switchgate.providers.clouds import plain_id
from switchgate.schemas.base import Shape
from switchgate.schemas.monitor import ModelEntry


class Retirement(Shape):
    on: date
    # The model that answers the id from that day on. Null where calls then fail.
    rerouted_to: str | None = None
    # The maker's own API, for which the day holds. Other hosts may keep the model longer.
    host: str
    source: str
    read_on: date


def today() -> date:
    """The day that prices and retirements are read for. Tests hold it still."""
    return datetime.now(UTC).date()


def retirement_of(model_id: str) -> Retirement | None:
    """What the maker has announced, past or to come, however a host writes the id."""
    return _announced().get(_key(model_id))


def answered_by(entry: ModelEntry) -> str:
    """The id of the model that answers this entry's calls today."""
    found = retirement_of(entry.model)
    if found and found.rerouted_to and found.host == entry.host and found.on <= today():
        return found.rerouted_to
    return entry.model


@cache
def _announced() -> dict[str, Retirement]:
    text = files("switchgate.providers").joinpath("retirements.toml").read_text("utf-8")
    found: dict[str, Retirement] = {}
    for source in tomllib.loads(text)["sources"]:
        for models in source.pop("models"):
            ids = models.pop("ids")
            found |= dict.fromkeys(map(_key, ids), Retirement(**source, **models))
    return found


def _key(model_id: str) -> str:
    """Routers put the maker before the id, and write Claude 4-5 as 4.5."""
    return plain_id(model_id).rpartition("/")[2].lower().replace(".", "-")
