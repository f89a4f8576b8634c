"""The two halves of Switchgate's state, and where they are."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict
from sqlmodel import Session
from upath import UPath

from switchgate.store.artifacts import artifacts_at
from switchgate.store.database import engine_for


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
        root = artifacts_at(self.artifacts_url) if self.artifacts_url else UPath(self.home)
        return root.joinpath(*parts)

    @contextmanager
    def session(self) -> Iterator[Session]:
        """One transaction, which commits when the block ends without an error."""
        with Session(engine_for(self._url()), expire_on_commit=False) as session, session.begin():
            yield session

    def _url(self) -> str:
        if self.database_url:
            return self.database_url.get_secret_value()
        return f"sqlite:///{self.home / 'switchgate.db'}"
