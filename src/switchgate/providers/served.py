"""Whether the model that a reply names is the one that was asked."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from switchgate.providers.clouds import plain_id
from switchgate.providers.makers import maker_of
from switchgate.schemas.model import Model

# A file's ending, Ollama's default tag, and OpenRouter's ways of choosing a backend.
NOT_OF_THE_MODEL = re.compile(r"\.gguf$|:(latest|free|nitro|floor|exacto|online)$")
# As in -2024-08-06, -20251001, -0613, -002, -05-06 and -09-2025.
DATE = re.compile(r"-(\d{4}-\d\d-\d\d|\d{8}|\d\d-\d{4}|\d\d-\d\d|\d{4}|0\d\d)$")
# A deployment of such a name must be that model, since it is priced as one.
OPENAI_ID = re.compile(r"(gpt-\d[\d.]*o?|o\d)(-(mini|nano|turbo|pro|luna|terra|sol|astra))?")


class _Name(NamedTuple):
    """An id's parts. Routers order the words otherwise, and write 4-5 as 4.5."""

    words: frozenset[str]
    version: str
    date: str
    is_latest: bool


def is_same_model(asked: str, served: str) -> bool:
    """However a host spells it, with a date or without. Two dates are two models."""
    ours, theirs = _read(asked), _read(served)
    if ours.date and theirs.date and ours.date != theirs.date:
        return False
    is_any_version = ours.is_latest and not ours.version
    return ours.words == theirs.words and (is_any_version or ours.version == theirs.version)


def are_one_model(first: Model, second: Model) -> bool:
    return any(is_same_model(ours, theirs) for ours in first.ids for theirs in second.ids)


class ServedIds:
    """Holds each reply of a Run to its model."""

    def __init__(self, arms: Sequence[Model], judges: Sequence[Model]) -> None:
        self._arms, self._models = arms, [*arms, *judges]
        # By a deployment's name in the Run, the id of its first reply.
        self._first: dict[str, str] = {}

    def is_own(self, model: Model, served: str | None) -> bool:
        """A reply that names no model is taken at its word, as Converse never names one."""
        if not served or served in model.ids:
            return True
        # A side that answers for another would be compared with itself, and always pass.
        others = (one for one in self._arms if one.entry.model != model.entry.model)
        if any(served in one.ids for one in others) and model in self._arms:
            return False
        if any(is_same_model(id_, served) for id_ in model.ids):
            return True
        return _names_a_deployment(model) and self._fits_deployment(model, served)

    def _fits_deployment(self, model: Model, served: str) -> bool:
        """Its model must stay the same, be its maker's, and be that of no other entry."""
        if model.name in self._first:
            return is_same_model(self._first[model.name], served)
        others = [one for one in self._models if one.entry.model != model.entry.model]
        taken = [id_ for one in others for id_ in (*one.ids, self._first.get(one.name)) if id_]
        is_makers = maker_of(served) in (None, model.vendor) or model.vendor is None
        if not is_makers or any(is_same_model(id_, served) for id_ in taken):
            return False
        self._first[model.name] = served
        return True


def _names_a_deployment(model: Model) -> bool:
    """Whether its id is a name of the user's own, and no alias says what stands behind it."""
    entry = model.entry
    is_own_name = entry.host == "azure" or "application-inference-profile/" in entry.model
    return is_own_name and not entry.aliases and not OPENAI_ID.fullmatch(entry.model)


@lru_cache(maxsize=1024)
def _read(model_id: str) -> _Name:
    name = plain_id(NOT_OF_THE_MODEL.sub("", model_id.lower())).rpartition("/")[2]
    dated = DATE.search(name)
    parts = re.findall(r"[^\W_]+", DATE.sub("", name))
    return _Name(
        words=frozenset(part for part in parts if not part.isdigit()) - {"latest"},
        # Claude 4-0 is Claude 4, and on Azure GPT-3.5 is 35.
        version="".join(part for part in parts if part.isdigit() and part != "0"),
        date=dated[1].replace("-", "") if dated else "",
        is_latest="latest" in parts,
    )
