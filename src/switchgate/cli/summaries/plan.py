"""A plan, and a refusal, in the terminal."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType

from switchgate.cli.terminal import line, table
from switchgate.schemas.notice import Notice, Refusal, is_midway
from switchgate.schemas.plan import Chance, Plan
from switchgate.tasks.report.plan import chance_rows, plan_facts


def plan_summary(plan: Plan) -> Iterator[RenderableType]:
    yield line(f"Plan for {plan.monitor}", "bold")
    yield from (line(f"Warning: {one.message}", "yellow") for one in plan.warnings if one.leads)
    yield table(["", ""], plan_facts(plan))
    yield from _chances(plan.chances)
    yield from gates_summary([one for one in plan.warnings if not one.leads], plan.refusals)


def gates_summary(
    warnings: Sequence[Notice], refusals: Sequence[Refusal]
) -> Iterator[RenderableType]:
    yield from notices_summary(warnings)
    yield line()
    if refusals:
        yield from refusals_summary(refusals)
    else:
        yield line("Ready.", "bold green") + line(" Every gate passes.")


def refusals_summary(refusals: Sequence[Refusal]) -> Iterator[RenderableType]:
    spent = "No model was called and nothing was spent."
    if is_midway(refusals):
        spent = "The Run has no verdict. What it had spent stays spent."
    yield line("Refused.", "bold red") + line(f" {spent}")
    for refusal in refusals:
        yield line()
        yield line(refusal.code + (f": {refusal.check}" if refusal.check else ""), "bold")
        yield line(refusal.message)


def notices_summary(notices: Sequence[Notice]) -> Iterator[RenderableType]:
    if notices:
        yield table(["", ""], [(line("Note", "yellow"), notice.message) for notice in notices])


def _chances(chances: Sequence[Chance]) -> Iterator[RenderableType]:
    if not chances:
        return
    headings, *rows = chance_rows(chances)
    yield line()
    yield table([headings[0], *(f">{loss}" for loss in headings[1:])], rows)
    yield line()
