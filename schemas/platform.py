"""The tracing platforms that a Monitor reads from and writes to."""

from typing import ClassVar
from uuid import UUID

from pydantic import Field

from switchgate.schemas.base import Shape, is_unset
from switchgate.schemas.fields import EnvName, Url


class Platform(Shape):
    NAME: ClassVar[str]

    # No default: the key of a self-hosted server must never go to its maker's cloud.
    url: Url
    project: str | None = Field(None, min_length=1)
    pull: bool = True
    write_back: bool = False
    # The name of the score that holds users' feedback.
    feedback_score: str | None = Field(None, min_length=1, exclude_if=is_unset)
    sample_rate: float = Field(1.0, gt=0, le=1)
    overlap_hours: float = Field(6, ge=0, le=24 * 90)
    page_size: int = Field(200, gt=0, le=1000)
    requests_per_minute: float | None = Field(None, ge=1)

    @property
    def table(self) -> str:
        return f"[traffic.{self.NAME}]"


class Langfuse(Platform):
    """A pair of keys belongs to one project, so `project` only checks that they are the right."""

    NAME = "langfuse"

    public_key_env: EnvName = "LANGFUSE_PUBLIC_KEY"
    secret_key_env: EnvName = "LANGFUSE_SECRET_KEY"


class Phoenix(Platform):
    NAME = "phoenix"

    project: str = Field("default", min_length=1)
    # Left out, PHOENIX_API_KEY is sent if it is set, as a Phoenix need not ask for a key.
    api_key_env: EnvName | None = None


class LangSmith(Platform):
    NAME = "langsmith"

    project: str = Field("default", min_length=1)
    api_key_env: EnvName = "LANGSMITH_API_KEY"
    workspace_id: UUID | None = None


class Platforms(Shape):
    """The tables under [traffic] that name a platform."""

    langfuse: Langfuse | None = None
    phoenix: Phoenix | None = None
    langsmith: LangSmith | None = None

    def named(self) -> list[Platform]:
        return [table for name in Platforms.model_fields if (table := getattr(self, name))]

    def pulled(self) -> list[Platform]:
        return [platform for platform in self.named() if platform.pull]

    def has_platform(self) -> bool:
        """Whether traffic comes from one. One that is only written to is no source."""
        return bool(self.pulled())

    def platforms(self) -> "Platforms":
        return Platforms(**{name: getattr(self, name) for name in Platforms.model_fields})
