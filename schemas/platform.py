"""The tracing platforms that a Monitor reads from and writes to."""

from switchgate.schemas.base import Shape


class Platforms(Shape):
    """The tables under [traffic] that name a platform."""

    def has_platform(self) -> bool:
        return any(getattr(self, name) for name in Platforms.model_fields)

    def platforms(self) -> "Platforms":
        return Platforms(**{name: getattr(self, name) for name in Platforms.model_fields})
