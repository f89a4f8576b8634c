"""A route: a candidate that serves some categories, and leaves the rest to the control."""

import json
import re
from collections import defaultdict
from typing import Self

from pydantic import Field, field_validator

from switchgate.schemas.base import Shape, is_unset
from switchgate.schemas.category import category_id
from switchgate.schemas.wording import first_few

# With its number, the name of a ladder's route.
RUNG = "rung-"


class Route(Shape):
    """As a Monitor file has it. Its values are the names of models."""

    default: str
    categories: dict[str, str] = {}

    @field_validator("categories")
    @classmethod
    def _keyed_by_id(cls, models: dict[str, str]) -> dict[str, str]:
        by_id = {category_id(name): model for name, model in models.items()}
        if len(by_id) < len(models):
            raise ValueError("has two names that differ only in letter case or spacing")
        return by_id

    def model_for(self, category: str) -> str:
        return self.categories.get(category, self.default)

    def in_words(self, most: int = 8) -> str:
        """Such as "billing, shipping to small; and the rest to big"."""
        sent = defaultdict(list)
        for id_, model in self.categories.items():
            sent[model].append(id_)
        sent.pop(self.default, None)
        parts = [f"{first_few(ids, most)} to {model}" for model, ids in sent.items()]
        rest = f"{'and the rest' if parts else 'everything'} to {self.default}"
        return "; ".join([*parts, rest])

    def as_toml(self, name: str) -> str:
        """The block for a Monitor file."""
        lines = [f"[routes.{_key(name)}]", f"default = {_text(self.default)}"]
        lines += [f"categories.{_key(id_)} = {_text(to)}" for id_, to in self.categories.items()]
        return "\n".join(lines)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _text(name)


def _text(value: str) -> str:
    """JSON's escapes are TOML's too, but TOML also wants one for DEL."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


class CategoryTraffic(Shape):
    """One category's part of the scope."""

    # Of the records or tasks that can be drawn, and of what the control costs.
    share: float
    cost_share: float
    # Where `share` is of tasks, that of the calls.
    call_share: float | None = Field(None, exclude_if=is_unset)
    # Those that a verdict can be drawn from, and how many separate ones they are worth.
    records: int
    worth: float


class NamedRoute(Route):
    """What a Run decides on. A lone model is the route that sends everything to it."""

    name: str
    # Null for a lone model, which may be the control's own entry.
    control: str | None = None
    # The categories in scope that stay on the control, and the part of the scope that moves.
    kept: list[str] = []
    share: float = 1.0
    cost_share: float = 1.0
    call_share: float | None = Field(None, exclude_if=is_unset)
    records: int = Field(0, ge=0)

    @classmethod
    def lone(cls, model: str) -> Self:
        return cls(name=model, default=model)

    @property
    def is_lone(self) -> bool:
        return self.control is None

    @property
    def models(self) -> list[str]:
        """Those that it moves traffic to."""
        named = dict.fromkeys([self.default, *self.categories.values()])
        return [name for name in named if name != self.control]

    @property
    def title(self) -> str:
        """A rung's name means something only beside its ladder, so elsewhere it is described."""
        is_rung = not self.is_lone and self.name.startswith(RUNG)
        return f"the route to {' and '.join(self.models)}" if is_rung else self.name

    def moves(self, category: str) -> bool:
        return self.model_for(category) != self.control

    def moved(self) -> tuple[bool, frozenset[str]]:
        """Whether a category moves by default, and those for which the opposite holds."""
        usually = self.default != self.control
        return usually, frozenset(id_ for id_ in self.categories if self.moves(id_) != usually)

    def written(self) -> Route:
        return Route(default=self.default, categories=self.categories)


class Rung(Shape):
    """One route of a ladder, with what the search expects of it."""

    name: str
    route: Route
    # The categories that no narrower rung moves.
    adds: list[str]
    # Of the traffic. The loss is that of the moved traffic, and the savings are of the whole cost.
    share: float
    expected_loss: float
    expected_savings: float | None


class Ladder(Shape):
    """Ever wider routes, which a confirmation tests in this order."""

    search_id: str
    rungs: list[Rung]
