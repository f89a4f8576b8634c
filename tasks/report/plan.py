"""A plan in words, for the terminal and for Prefect."""

from collections.abc import Iterator, Sequence

from switchgate.schemas.plan import Chance, Estimate, Plan, Recipient
from switchgate.schemas.wording import counted, dollars, percent
from switchgate.tasks.report.markdown import TEMPLATES


def plan_markdown(plan: Plan) -> str:
    template = TEMPLATES.get_template("plan.md.jinja")
    return template.render(plan=plan, facts=plan_facts(plan), chances=chance_rows(plan.chances))


def chance_rows(chances: Sequence[Chance]) -> list[list[str]]:
    """The first holds the headings."""
    rows = {
        "the loss gates pass": [one.switch for one in chances],
        "they stay open": [max(0.0, 1 - one.switch - one.hold) for one in chances],
        "they hold it": [one.hold for one in chances],
    }
    return [
        ["If a candidate truly loses", *(percent(one.loss) for one in chances)],
        *([name, *(f"{share:.0%}" for share in shares)] for name, shares in rows.items()),
    ]


def plan_facts(plan: Plan) -> Iterator[tuple[str, str]]:
    coverage = plan.coverage
    yield "Control", f"{plan.control}, {plan.control_mode}"
    if used := plan.sample.benchmark:
        yield "Benchmark", f"{used}, for the cycle {used.cycle}. It can hold, and cannot switch"
    else:
        yield (
            "Traffic",
            f"{coverage.replayable:,} of {counted(coverage.records, 'record')} "
            f"({percent(coverage.share)}) are in scope and replayable",
        )
    yield from (("Term", f"{one.name}: {one.asks}") for one in plan.terms)
    if not plan.sample.size:
        return
    strata = ", ".join(f"{id_} {size}" for id_, size in plan.sample.strata.items())
    yield "Sample", f"{counted(plan.sample.size, 'prompt')}: {strata}"
    if plan.suite_examples:
        yield "Regression suite", f"{counted(plan.suite_examples, 'example')}, beside the sample"
    for candidate, judges in plan.panels.items():
        yield "Panel", f"for {candidate}: {', '.join(judges) or 'none'}"
    yield from cost_facts(plan.estimate, plan.ceiling_usd, plan.recipients)


def cost_facts(
    estimate: Estimate, ceiling_usd: float, recipients: Sequence[Recipient]
) -> Iterator[tuple[str, str]]:
    yield (
        "Cost",
        f"about {dollars(estimate.expected_usd)}; cautiously {dollars(estimate.cautious_usd)} for "
        f"{counted(estimate.calls, 'call')}, against a ceiling of {dollars(ceiling_usd)}",
    )
    for recipient in recipients:
        yield "Text goes to", f"{recipient.url} ({', '.join(recipient.models)})"
