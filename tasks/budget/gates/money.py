"""Gates on spending: the month's allowance, known prices and the Run's ceiling."""

from collections.abc import Iterable, Iterator
from math import ceil

from sqlmodel import Session

from switchgate.schemas.model import Model
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.notice import Refusal
from switchgate.schemas.plan import Estimate
from switchgate.schemas.run_modes import spent_on_search
from switchgate.schemas.sample import MIN_SAMPLE
from switchgate.schemas.wording import dollars
from switchgate.store.spend import prompts_this_month
from switchgate.tasks.budget.proposal import Proposal

# Among a refusal's figures: a smaller sample that would pass.
FITTING = "fitting_sample_size"


def monthly_allowance(proposal: Proposal) -> Iterator[Refusal]:
    with proposal.home.session() as session:
        refusals = list(allowance_left(session, proposal))
    yield from refusals


def allowance_left(session: Session, proposal: Proposal) -> Iterator[Refusal]:
    monitor, sample, search = proposal.monitor, proposal.snapshot.sample, proposal.snapshot.search
    allowance = monitor.budget.monthly_prompts
    size = sample.steps_of(sample.new_prompts + (search.confirm_size if search else 0))
    used = prompts_this_month(session, monitor.name)
    if allowance is not None and used + size > allowance:
        left = max(0, allowance - used)
        fits = sample.requested - size + left
        can_shrink = (
            left
            and fits >= MIN_SAMPLE
            and not (sample.benchmark or search or sample.unit == "task")
        )
        smaller = f", ask for {proposal.snapshot.size_option} {fits}" if can_shrink else ""
        yield Refusal(
            code="plan_allowance",
            message=f"The sample needs {size:,} prompts, and {left:,} of this month's "
            f"{allowance:,} are left. Raise monthly_prompts to {used + size}{smaller}, or wait "
            "for the next month (UTC).",
            figures={"sample_size": size, "allowance": allowance, "used": used}
            | ({FITTING: fits} if can_shrink else {}),
            remedy={"budget.monthly_prompts": used + size},
        )


def known_prices(proposal: Proposal) -> Iterator[Refusal]:
    snapshot = proposal.snapshot
    # An observed control is never called, but savings are measured against its price.
    compared = [] if snapshot.contract.min_savings is None else snapshot.arms
    return unknown_prices([*compared, *snapshot.called])


def unknown_prices(models: Iterable[Model]) -> Iterator[Refusal]:
    for model in {model.name: model for model in models}.values():
        if model.price is None:
            yield Refusal(
                code="unknown_price",
                message=f'The price of {model.name} ("{model.entry.model}") is not known. Give its '
                "entry under [models] an input_price and an output_price, in USD per million "
                "tokens; write 0 for a model that costs nothing.",
                figures={"model": model.name},
            )


def run_ceiling(monitor: Monitor, estimate: Estimate, less: str) -> Iterator[Refusal]:
    spent = spent_on_search(monitor)
    ceiling, cautious = monitor.budget.run_ceiling_usd, spent + estimate.cautious_usd
    if cautious > ceiling:
        dearest, usd = max(estimate.cautious_usd_by_model.items(), key=lambda item: item[1])
        before = f", with the {dollars(spent)} that the search has spent," if spent else ""
        yield Refusal(
            code="generation_ceiling",
            message=f"The cautious estimate is {dollars(cautious)}{before} and the ceiling is "
            f"{dollars(ceiling)}. Raise run_ceiling_usd to {ceil(cautious * 100) / 100:.2f}, "
            f"{less}, or lower max_output_tokens ({dearest} alone may take "
            f"{dollars(usd)}).",
            figures={"estimate_usd": cautious, "ceiling_usd": ceiling},
            remedy={"budget.run_ceiling_usd": ceil(cautious * 100) / 100},
        )
