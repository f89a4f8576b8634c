"""A survey in words, written once for the terminal, the page and a new Monitor's comments."""

import re
from collections.abc import Sequence

from switchgate.schemas.survey import Alternative, Survey, Use
from switchgate.schemas.wording import counted, day, dollars, percent
from switchgate.tasks.survey.template import SLOT, shared_start

# The characters of each fixed piece that a shortened pattern shows at least.
LEAST_SHOWN = 36
AGENT = 'Its calls are steps of tasks. To count whole tasks, set unit = "task" under [contract].'
PRICE_ALONE = (
    "A shortlist speaks of price alone, on the use's own tokens and cached share. "
    "Only a Run can tell whether the answers are good enough."
)


def headline(survey: Survey) -> str:
    estimated = _is_estimated(survey)
    if survey.monthly_usd is not None:
        return f"{money(survey.monthly_usd, estimated)} a month"
    if survey.usd is not None:
        return f"{money(survey.usd, estimated)} in these logs"
    return "No price is known"


def extent(survey: Survey) -> str:
    said = f"{counted(survey.calls, 'call')} in {counted(len(survey.uses), 'use')}"
    if survey.first_timestamp and survey.last_timestamp:
        first, last = day(survey.first_timestamp), day(survey.last_timestamp)
        said += f", on {first}" if first == last else f", from {first} to {last}"
    if survey.usd is None:
        return f"{said}."
    cost = "" if survey.monthly_usd is None else f"cost {money(survey.usd, _is_estimated(survey))} "
    return f"{said}, {cost}at the list prices of {survey.priced_on}."


def _is_estimated(survey: Survey) -> bool:
    return any(use.estimated_calls for use in survey.uses if use.usd is not None)


def money(amount: float | None, estimated: object = False) -> str:
    """It never rounds to nothing, which would read as free."""
    if amount is None:
        return "unknown"
    return "<$0.0001" if 0 < amount < 0.0001 else "~" * bool(estimated) + dollars(amount)


def share_of_spend(use: Use, survey: Survey) -> float | None:
    return use.usd / survey.usd if use.usd is not None and survey.usd else None


def model_name(use: Use) -> str:
    return use.model or "model not logged"


def prompt_kind(use: Use) -> str:
    prompt = use.system_prompt
    return {
        "none": "no system prompt",
        "fixed": "one system prompt",
        "template": f"a template in {counted(prompt.versions, 'version')}",
        "varied": f"{counted(prompt.versions, 'system prompt')} with no pattern in common",
    }[prompt.kind]


def prompt_line(use: Use, width: int, among: Sequence[Use] = ()) -> str:
    """The pattern on one line, from the sentence that sets it apart among these uses.

    Long fixed text is cut before any slot is.
    """
    if use.system_prompt.pattern is None:
        return prompt_kind(use)
    patterns = {one.system_prompt.pattern or "" for one in among} - {use.system_prompt.pattern}
    whole = " ".join(_without_shared_opening(use.system_prompt.pattern, patterns).split())
    first, *others = whole.split(SLOT)
    room = max(LEAST_SHOWN, width // (len(others) + 2))
    if len(whole) > width and others:
        whole = SLOT.join([_cut(first, 2 * room), *(_cut(piece, room) for piece in others)])
    return whole if len(whole) <= width else f"{whole[: width - 3]}..."


def _without_shared_opening(pattern: str, others: set[str]) -> str:
    shared = max((shared_start(pattern, other) for other in others), default=0)
    ends = [found.end() for found in re.finditer(r"[.!?]\s|\n", pattern[:shared])]
    return f"... {pattern[ends[-1] :]}" if ends and pattern[ends[-1] :].strip() else pattern


def _cut(piece: str, room: int) -> str:
    tail = room // 3
    return piece if len(piece) <= room else f"{piece[: room - tail - 3]}...{piece[-tail:]}"


def facts(use: Use, survey: Survey) -> list[tuple[str, str]]:
    known = {
        "Cost": _cost(use),
        "Calls": _calls(use),
        "Tokens": _tokens(use),
        "Latency": _latency(use),
        "Agent": AGENT * use.is_agent,
        "Shutdown": shutdown(use, survey),
    }
    return [(name, fact) for name, fact in known.items() if fact]


def _cost(use: Use) -> str:
    if use.usd is None:
        return "unknown, as the catalog has no price for " + ("it" if use.model else "such calls")
    said = f"{money(use.usd, use.estimated_calls)} in the logs"
    if use.monthly_usd is not None:
        said += f", {money(use.monthly_usd, use.estimated_calls)} a month"
    return f"{said}, as priced by {use.priced_at}"


def _calls(use: Use) -> str:
    monthly = f", {use.monthly_calls:,} a month" if use.monthly_calls else ""
    tools = ", with tools" if use.uses_tools else ""
    replayable = percent(use.replayable_share)
    return f"{use.calls:,} in the logs{monthly}{tools}; {replayable} can be replayed"


def _tokens(use: Use) -> str:
    mark = "~" * bool(use.estimated_calls)
    said = f"{mark}{use.input_tokens:,} in, {mark}{use.output_tokens:,} out"
    if use.estimated_calls < use.calls:
        cached = f"{percent(use.cached_share)} of the input cached"
        said += f"; {cached if use.cached_share else 'no cached input is logged'}"
    return said + (f"; estimated for {counted(use.estimated_calls, 'call')}" if mark else "")


def _latency(use: Use) -> str:
    if use.median_latency_ms is None:
        return "not logged"
    return f"median {use.median_latency_ms:,.0f} ms, 95% within {use.p95_latency_ms:,.0f} ms"


def shutdown(use: Use, survey: Survey) -> str | None:
    if not use.shutdown:
        return None
    days = (use.shutdown - survey.priced_on).days
    when = f"in {counted(days, 'day')}" if days > 0 else "which has passed" if days else "today"
    after = f"; from then on {use.rerouted_to} answers" if use.rerouted_to else ""
    return f"{use.shutdown} at its maker's API, {when}{after}"


def until(model: Alternative) -> str:
    return f", until its price rises on {model.dearer_from}" if model.dearer_from else ""


def no_shortlist(use: Use) -> str:
    if use.usd is None:
        return "Without its price, no model can be called cheaper."
    return "No catalog model that can take its context and tools would save a fifth."
