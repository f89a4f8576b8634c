"""The two halves of Switchgate's state, and where they are.

One is the database. The other is the artifacts, which lie in a folder or under a prefix in an S3
bucket.
"""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict
from sqlalchemy import Connection, make_url
from sqlmodel import Session
from upath import UPath

from switchgate.schemas.errors import InputError
from switchgate.store.database import FirstSession, checkpoint, engine_for
from switchgate.store.extras import require_extra
from switchgate.store.trouble import s3_trouble

ARTIFACTS_SETTING = "SWITCHGATE_ARTIFACTS_URL"


class Home(BaseSettings):
    """Read from SWITCHGATE_HOME, SWITCHGATE_DATABASE_URL and SWITCHGATE_ARTIFACTS_URL."""

    model_config = SettingsConfigDict(env_prefix="SWITCHGATE_", env_ignore_empty=True, frozen=True)

    home: Path = Field(Path(".switchgate"), validate_default=True)
    database_url: SecretStr | None = None
    artifacts_url: str | None = None

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()

    def artifact(self, *parts: str) -> UPath:
        root = _artifacts_at(self.artifacts_url) if self.artifacts_url else UPath(self.home)
        return root.joinpath(*parts)

    @contextmanager
    def session(self) -> Iterator[Session]:
        """One transaction, which commits when the block ends without an error."""
        is_new = not self.database_url and not (self._file.exists() or self.home.is_file())
        session = (
            FirstSession(self._url(), self._file)
            if is_new
            else Session(engine_for(self._url()), expire_on_commit=False)
        )
        with session, session.begin():
            yield session

    def checkpoint(self) -> None:
        if not self.database_url and self._file.exists():
            checkpoint(engine_for(self._url()))

    def transaction(self) -> AbstractContextManager[Connection]:
        """The same without the ORM, for statements that run very often."""
        return engine_for(self._url()).begin()

    def _url(self) -> str:
        if self.database_url:
            return self.database_url.get_secret_value()
        return f"sqlite:///{self._file}"

    @property
    def _file(self) -> Path:
        return self.home / "switchgate.db"


def _artifacts_at(url: str) -> UPath:
    scheme, _, place = url.rpartition("://")
    if scheme in ("", "file"):
        return UPath(Path(place).expanduser().absolute())
    # The URL stays out of the message, as it may hold a password.
    if scheme != "s3" or not (bucket := place.partition("/")[0]) or "@" in bucket:
        raise InputError(f"{ARTIFACTS_SETTING} must be a folder, or look like s3://bucket/prefix.")
    return _on_s3(url)


@cache
def _on_s3(url: str) -> UPath:
    require_extra("s3", ARTIFACTS_SETTING)
    # Other machines write here too, so no listing may be remembered.
    root = UPath(url, use_listings_cache=False)
    s3: Any = root.fs
    bucket, _, prefix = root.path.rstrip("/").partition("/")
    try:
        # Later, a missing bucket or a refused key would only look like missing files.
        s3.call_s3("list_objects_v2", Bucket=bucket, Prefix=f"{prefix}/".lstrip("/"), MaxKeys=1)
    except FileNotFoundError:
        raise InputError(
            f'There is no bucket "{bucket}". Create it, or mend {ARTIFACTS_SETTING}.'
        ) from None
    except Exception as error:
        raise InputError(s3_trouble(error)) from None
    return root


def require_lasting_state(environment: Mapping[str, str]) -> None:
    """Refuses state that a Prefect worker would delete with its temporary folder.

    Each flow run would start from nothing: no corpus, no ledger, and the whole allowance.
    """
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
