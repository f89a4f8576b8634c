"""Finds the field rules that name nothing. Such a rule is a slip, and would pass unseen."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches
from itertools import islice
from typing import Any

from switchgate.schemas.base import Json, digest
from switchgate.schemas.field_rules import ANY, TEXT
from switchgate.schemas.prompt import Prompt, tools_of
from switchgate.schemas.wording import printable
from switchgate.tasks.engine.fields import Place, parsed, parts_of, places_in
from switchgate.tasks.engine.truth import as_message

# A schema may refer to itself, and answers may use data as keys.
MOST_PLACES = 2000


class UnusedRules:
    """It is shown answers and requests, and keeps the rules that none of them has a field for."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = [path for path in paths if path != TEXT]
        # The names of the fields that it was shown, as a rule would spell them.
        self.names: set[str] = set()
        self._setups: set[str] = set()

    def see_answer(self, answer: Json) -> None:
        if self.paths:
            text, calls = parts_of(answer)
            for tool, value in [(None, text), *calls]:
                self._see(places_in(value, Place(tool)))

    def see_truth(self, truth: str) -> None:
        if message := as_message(truth):
            self.see_answer(message)
        else:
            self._see(places_in(parsed(truth), Place()))

    def see_request(self, prompt: Prompt) -> None:
        """An optional field, or a tool that is seldom called, may be in no answer at hand."""
        if self.paths and (setup := digest(schemas := list(_schemas(prompt)))) not in self._setups:
            self._setups.add(setup)
            for tool, schema in schemas:
                self._see(_places_of_schema(schema, Place(tool)))

    def _see(self, places: Iterable[Place]) -> None:
        for place in places:
            self.paths = [path for path in self.paths if not place.is_named_by(path.split("."))]
            if place.steps and len(self.names) < MOST_PLACES:
                self.names |= {".".join(one.path) for one in (place, place._replace(tool=None))}


def nearest(path: str, names: Collection[str]) -> str | None:
    """A field of that name which lies deeper comes before one that is spelled alike."""
    deeper = sorted((name for name in sorted(names) if name.endswith(f".{path}")), key=len)
    by_case = {name.casefold(): name for name in sorted(names)}
    alike = [by_case[one] for one in get_close_matches(path.casefold(), by_case, n=1)]
    return next(map(printable, [*deeper, *alike]), None)


def _schemas(prompt: Prompt) -> Iterator[tuple[str | None, Any]]:
    yield (
        None,
        _table(_table(prompt.settings.get("response_format")).get("json_schema")).get("schema"),
    )
    yield from ((str(tool.get("name")), tool.get("parameters")) for tool in tools_of(prompt))


def _places_of_schema(root: Any, start: Place) -> Iterator[Place]:
    def breadth_first() -> Iterator[Place]:
        waiting = deque([(root, start)])
        while waiting:
            schema, place = waiting.popleft()
            yield place
            waiting.extend(_within(_table(schema), place, _table(root)))

    return islice(breadth_first(), MOST_PLACES)


def _within(schema: Json, place: Place, root: Json) -> Iterator[tuple[Any, Place]]:
    yield from ((one, place.inside(key)) for key, one in _table(schema.get("properties")).items())
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            yield schema[key], place.inside(ANY)
    for key in ("anyOf", "oneOf", "allOf"):
        if isinstance(schema.get(key), list):
            yield from ((one, place) for one in schema[key])
    if str(schema.get("$ref")).startswith("#"):
        target: Any = root
        for key in schema["$ref"].split("/")[1:]:
            target = _table(target).get(key)
        yield target, place


def _table(value: object) -> Json:
    return value if isinstance(value, dict) else {}
