"""A plan, and a refusal, in the terminal."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType

from switchgate.cli.terminal import line, table
from switchgate.schemas.notice import Notice
from switchgate.schemas.plan import Chance, Plan
from switchgate.schemas.refusal import Refusal
from switchgate.schemas.wording import counted, dollars, percent


def plan_summary(plan: Plan) -> Iterator[RenderableType]:
    yield line(f"Plan for {plan.monitor}", "bold")
    yield table(["", ""], _facts(plan))
    yield from _chances(plan.chances)
    yield from notices_summary(plan.warnings)
    yield line()
    if plan.refusals:
        yield from refusals_summary(plan.refusals)
    else:
        yield line("Ready.", "bold green") + line(" Every gate passes.")


def refusals_summary(refusals: Sequence[Refusal]) -> Iterator[RenderableType]:
    yield line("Refused.", "bold red") + line(" No model was called and nothing was spent.")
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
    rows = {
        "the loss gates pass": [one.switch for one in chances],
        "they stay open": [max(0.0, 1 - one.switch - one.hold) for one in chances],
        "they hold it": [one.hold for one in chances],
    }
    yield line()
    yield table(
        ["If a candidate truly loses", *(f">{percent(one.loss)}" for one in chances)],
        [(name, *(f"{share:.0%}" for share in shares)) for name, shares in rows.items()],
    )
    yield line()


def _facts(plan: Plan) -> Iterator[tuple[str, str]]:
    coverage, estimate = plan.coverage, plan.estimate
    yield "Control", f"{plan.control}, {plan.control_mode}"
    yield (
        "Traffic",
        f"{coverage.replayable:,} of {counted(coverage.records, 'record')} "
        f"({percent(coverage.share)}) are in scope and replayable",
    )
    if not plan.sample.size:
        return
    strata = ", ".join(f"{id_} {size}" for id_, size in plan.sample.strata.items())
    yield "Sample", f"{counted(plan.sample.size, 'prompt')}: {strata}"
    for candidate, judges in plan.panels.items():
        yield "Panel", f"for {candidate}: {', '.join(judges) or 'none'}"
    yield (
        "Cost",
        f"about {dollars(estimate.expected_usd)}; cautiously {dollars(estimate.cautious_usd)} for "
        f"{counted(estimate.calls, 'call')}, against a ceiling of {dollars(plan.ceiling_usd)}",
    )
    for recipient in plan.recipients:
        yield "Text goes to", f"{recipient.url} ({', '.join(recipient.models)})"
