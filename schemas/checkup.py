"""What `switchgate doctor` found of each model."""

from typing import Literal

from switchgate.schemas.base import Shape

Subject = Literal["network", "key", "model", "tools", "json", "price"]
Role = Literal["control", "candidate", "judge"]


class Check(Shape):
    # Failed: no Run can use the model. Warning: some can. Skipped: it was not found out.
    status: Literal["ok", "warning", "failed", "skipped"]
    message: str = ""


class ModelCheckup(Shape):
    name: str
    model: str
    base_url: str
    roles: list[Role]
    checks: dict[Subject, Check]
    # Null where it was called and its price is not known.
    usd: float | None

    @property
    def has_failed(self) -> bool:
        return any(check.status == "failed" for check in self.checks.values())


class Checkup(Shape):
    monitor: str
    status: Literal["ok", "failed"]
    models: list[ModelCheckup]
    # Of the models whose price is known.
    usd: float
