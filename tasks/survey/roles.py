"""A first candidate and judges for a new Monitor, by the keys that are set."""

import os
from collections.abc import Sequence

from switchgate.providers.hosts import HOSTS
from switchgate.providers.makers import maker_of
from switchgate.providers.retirements import retirement_of
from switchgate.schemas.survey import Use
from switchgate.stats.votes import PANEL_SIZE

# Models of middling price. Each maker's first comes before the second of any.
JUDGES = (
    "anthropic:claude-haiku-4-5",
    "gemini:gemini-3.8-flash",
    "openai:gpt-6.1-terra",
    "openrouter:deepseek/deepseek-v4.1-flash",
    "openrouter:mistralai/mistral-medium-3.1",
    "openrouter:qwen/qwen3.7-plus",
    "anthropic:claude-sonnet-5-5",
    "gemini:gemini-3.7-flash",
    "openai:gpt-5.4-mini",
    "anthropic:claude-haiku-5-5",
    "gemini:gemini-3.5-flash-lite",
    "openai:gpt-6-luna",
    "anthropic:claude-sonnet-5",
    "gemini:gemini-3.6-flash",
    "openai:gpt-5.6-luna",
)


def unset_key(name: str) -> str | None:
    """The variable that this "host:model" needs, unless it is set."""
    host = HOSTS.get(name.partition(":")[0])
    variable = host.key_env if host else None
    return None if os.environ.get(variable or "", "").strip() else variable


def first_candidate(use: Use) -> str | None:
    """A model of the control's own maker needs no further key, and bars no further judges."""
    names, maker = [one.name for one in use.shortlist], maker_of(use.model or "")
    return min(names, key=lambda name: (_maker(name) != maker, bool(unset_key(name))), default=None)


def judges_for(control: str, candidates: Sequence[str], shortlisted: Sequence[str]) -> list[str]:
    """A full panel for each candidate, and for each shortlisted model as far as keys are set.

    Judges whose key is not set only fill the candidates' seats that would stay empty.
    """
    fit = [
        name
        for name in JUDGES
        if _maker(name) != maker_of(control)
        and name not in candidates
        and not retirement_of(name.partition(":")[2])
    ]
    # A judge loses its seat once it becomes a candidate.
    fit.sort(key=lambda name: (bool(unset_key(name)), name in shortlisted))
    keyed = [name for name in fit if not unset_key(name) and name not in shortlisted]
    pool: dict[str, None] = {}
    for candidate in candidates or [control]:
        pool |= dict.fromkeys(_panel(candidate, fit))
    # A judge with a key must not follow one without, which would take the seat before it.
    for candidate in [] if any(map(unset_key, pool)) else shortlisted:
        pool |= dict.fromkeys(_panel(candidate, keyed))
    return list(pool)


def _panel(candidate: str, judges: list[str]) -> list[str]:
    return [name for name in judges if _maker(name) != _maker(candidate)][:PANEL_SIZE]


def _maker(name: str) -> str | None:
    host, _, model = name.partition(":")
    return maker_of(model if host in HOSTS else name)
