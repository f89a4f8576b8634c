"""Refuses state that a Prefect worker would delete with its temporary folder."""

from collections.abc import Mapping
from pathlib import Path

from sqlalchemy import make_url

from switchgate.schemas.errors import InputError


def require_lasting_state(environment: Mapping[str, str]) -> None:
    """Each flow run would start from nothing: no corpus, no ledger, and the whole allowance."""
    # As they were typed: a Home has already made its paths absolute.
    home = environment.get("SWITCHGATE_HOME") or ".switchgate"
    database = environment.get("SWITCHGATE_DATABASE_URL")
    places = {
        "database": _sqlite_file(database) if database else home,
        "artifacts": environment.get("SWITCHGATE_ARTIFACTS_URL") or home,
    }
    if fleeting := [name for name, place in places.items() if _is_relative(place)]:
        raise InputError(
            f"This worker would keep Switchgate's {' and '.join(fleeting)} in a temporary folder "
            "that it deletes after each flow run. Set SWITCHGATE_HOME to the whole path of a "
            "folder that lasts, or set SWITCHGATE_DATABASE_URL and SWITCHGATE_ARTIFACTS_URL to a "
            "server and a bucket, in the worker's environment or under job_variables.env."
        )


def _sqlite_file(url: str) -> str | None:
    return (make_url(url).database or "") if url.startswith("sqlite") else None


def _is_relative(place: str | None) -> bool:
    if place is None or "://" in place:
        return False
    return not Path(place).expanduser().is_absolute()
