"""A survey, and the Monitors written from one, for people."""

from collections.abc import Iterator
from shlex import quote

from rich.console import RenderableType

from switchgate.cli.terminal import line, table
from switchgate.schemas.survey import Survey, Use
from switchgate.schemas.wording import counted, percent, printable
from switchgate.tasks.survey import sentences
from switchgate.tasks.survey.sentences import money
from switchgate.tasks.survey.starter import Starter

MAX_ROWS = 20
PATTERN_WIDTH = 260


def survey_summary(survey: Survey, detailed: int = 8) -> Iterator[RenderableType]:
    """A table of the uses, and then the first `detailed` of them in full."""
    yield line(sentences.headline(survey), "bold")
    yield line(sentences.extent(survey))
    yield from (line(), overview(survey))
    if len(survey.uses) > MAX_ROWS:
        yield line(f"  These are the first {MAX_ROWS}. --json gives all {len(survey.uses):,}.")
    for use in survey.uses[:detailed]:
        yield from (line(), *_details(use, survey))
    closing = [line("Warning: ", "bold yellow") + line(one.message) for one in survey.warnings]
    if any(use.shortlist for use in survey.uses[:detailed]):
        closing.insert(0, line(sentences.PRICE_ALONE))
    if closing:
        yield from (line(), *closing)


def overview(survey: Survey) -> RenderableType:
    rows = [
        (
            use.number,
            _model(use),
            f"{use.calls:,}",
            money(use.usd, use.estimated_calls),
            percent(sentences.share_of_spend(use, survey)),
            sentences.prompt_line(use, max(24, 58 - _widest_model(survey)), survey.uses),
        )
        for use in survey.uses[:MAX_ROWS]
    ]
    return table([">Use", "Model", ">Calls", ">Cost", ">Share", "System prompt"], rows)


def _model(use: Use) -> str:
    return printable(sentences.model_name(use), keep="")


def _widest_model(survey: Survey) -> int:
    return max(len(_model(use)) for use in survey.uses[:MAX_ROWS])


def _details(use: Use, survey: Survey) -> Iterator[RenderableType]:
    yield line(f"Use {use.number}: {_model(use)}", "bold") + line(f", {sentences.prompt_kind(use)}")
    rows = sentences.facts(use, survey)
    if use.system_prompt.pattern:
        rows.insert(0, ("Prompt", sentences.prompt_line(use, PATTERN_WIDTH)))
    yield table(["", ""], [*rows, ("Cheaper", _shortlist(use))])


def _shortlist(use: Use) -> str:
    width = max((len(one.name) for one in use.shortlist), default=0)
    period = "in the logs" if use.monthly_usd is None else "a month"
    lines = (
        f"{one.name:{width}}  {percent(one.savings):>6} less  "
        f"{money(one.monthly_usd or one.usd, use.estimated_calls)} {period}{sentences.until(one)}"
        for one in use.shortlist
    )
    return "\n".join(lines) or sentences.no_shortlist(use)


def starters_summary(starters: list[Starter], uses: int) -> Iterator[RenderableType]:
    for starter in starters:
        if use := starter.use:
            about = f"use {use.number} of {uses}: {_model(use)}, {counted(use.calls, 'call')}"
            yield line(f"Wrote {starter.file} for {about}.", "bold")
            yield line(f"  {sentences.prompt_line(use, 96)}", "dim")
        else:
            yield line(f"Wrote {starter.file}.", "bold")
        ceiling = f"Its ceiling lets one Run spend up to ${starter.ceiling_usd:,}."
        yield from (line(f"  {step}") for step in (ceiling, *starter.to_do))
    if left := max(0, uses - len(starters)):
        others = counted(left, "other use")
        yield line(f"It leaves out {others}. See `switchgate survey`, then add --use N or --all.")
    yield line("Check the terms under [contract] and the ceiling, then:")
    for command in ("ingest", "plan"):
        yield line(f"  switchgate {command} {quote(str(starters[0].file))}")
