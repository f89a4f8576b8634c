"""A plan in words, for the terminal and for Prefect."""

from collections.abc import Iterator, Sequence

from switchgate.schemas.plan import Chance, Estimate, Plan, Recipient
from switchgate.schemas.privacy import NOT_LOOKED_FOR
from switchgate.schemas.sample import SampleSizes
from switchgate.schemas.wording import counted, dollars, percent
from switchgate.tasks.report.markdown import TEMPLATES
from switchgate.tasks.report.sentences import left_out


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
    table = [
        ["If a candidate truly loses", *(percent(one.loss) for one in chances)],
        *([name, *(f"{share:.0%}" for share in shares)] for name, shares in rows.items()),
    ]
    if any(one.prompts for one in chances):
        table.append(["prompts read, on average", *(f"{one.prompts:,}" for one in chances)])
        table.append(["cost, on average", *(dollars(one.usd or 0) for one in chances)])
    return table


def plan_facts(plan: Plan) -> Iterator[tuple[str, str]]:
    coverage = plan.coverage
    usable = coverage.replayable - coverage.without_truth
    yield "Control", f"{plan.control}, {plan.control_mode}"
    if used := plan.sample.benchmark:
        yield "Benchmark", f"{used}, for the cycle {used.cycle}. It can hold, and cannot switch"
    else:
        yield (
            "Traffic",
            f"{usable:,} of {counted(coverage.records, 'record')} "
            f"({percent(usable / max(1, coverage.records))}) are in scope and replayable"
            + ", with a known answer"
            * bool(coverage.without_truth),
        )
        yield from (("", said) for said in left_out(coverage))
    for route in plan.routes:
        moves = f"{percent(route.share)} of the traffic and {percent(route.cost_share)} of the cost"
        yield "Route", f"{route.name} sends {route.in_words()}. That moves {moves}"
    yield from (("Term", f"{one.name}: {one.asks}") for one in plan.terms)
    if not plan.sample.size:
        return
    yield "Sample" if plan.confirm_size is None else "Search", _sample(plan.sample)
    if plan.confirm_size:
        most = counted(plan.confirm_size, f"further {plan.sample.noun}")
        yield "Confirmation", f"at most {most}, which the cost below counts in full"
    if plan.suite_examples:
        yield "Regression suite", f"{counted(plan.suite_examples, 'example')}, beside the sample"
    for candidate, judges in plan.panels.items():
        recall = plan.judge_recall.get(candidate)
        notices = f", taken to notice {percent(recall)} of the losses" if recall else ""
        yield "Panel", f"for {candidate}: {', '.join(judges) or 'none'}{notices}"
    yield from cost_facts(plan.estimate, plan.ceiling_usd, plan.recipients)
    if not any(plan.personal_data.values()):
        yield "Personal data", f"none found in the sample. {NOT_LOOKED_FOR}"


def _sample(sizes: SampleSizes) -> str:
    if not sizes.cap:
        strata = ", ".join(f"{id_} {size}" for id_, size in sizes.strata.items())
        steps = f", with {counted(sizes.steps, 'step')}" if sizes.steps else ""
        return f"{counted(sizes.size, sizes.noun)}{steps}: {strata}"
    earlier = f", with those of Run {sizes.extends}" if sizes.extends else ""
    return f"at most {counted(sizes.cap, sizes.noun)}{earlier}. It stops as soon as it knows"


def cost_facts(
    estimate: Estimate, ceiling_usd: float, recipients: Sequence[Recipient]
) -> Iterator[tuple[str, str]]:
    likely = f"about {dollars(estimate.expected_usd)}"
    if estimate.highest_usd is not None:
        likely += (
            f" for a candidate that loses {percent(estimate.expected_at_loss)}, and "
            f"{dollars(estimate.highest_usd)} if it needs every prompt"
        )
    yield (
        "Cost",
        f"{likely}; cautiously {dollars(estimate.cautious_usd)} for "
        f"{counted(estimate.calls, 'call')}, against a ceiling of {dollars(ceiling_usd)}",
    )
    for recipient in recipients:
        yield "Text goes to", f"{recipient.url} ({', '.join(recipient.models)})"
