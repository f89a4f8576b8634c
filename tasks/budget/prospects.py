"""What `plan` adds to the gates: whether the Run is likely to be worth its money."""

from collections import Counter
from collections.abc import Iterator

from switchgate.schemas.notice import Notice
from switchgate.schemas.plan import Chance, Estimate, Plan
from switchgate.schemas.snapshot import Snapshot
from switchgate.schemas.wording import counted, lower_first, percent
from switchgate.stats.gates import RateCriterion, on_route
from switchgate.stats.power import LARGEST_SAFE_SIZE, Design, chances
from switchgate.stats.sequence import with_those_under_way
from switchgate.stats.tally import LEVEL, Rates
from switchgate.store.history import (
    earlier_runs,
    is_repeat,
    latest_pilot,
    least_follow_up,
    paused_runs,
)
from switchgate.tasks.budget.dates import changing_prices
from switchgate.tasks.budget.gates.sample import BY_TASK, conversations_in, worth_by_task
from switchgate.tasks.budget.proposal import Proposal
from switchgate.tasks.engine.prompt import comparison, comparison_for, fits
from switchgate.tasks.ingest.corpus.readiness import older_reading
from switchgate.terms.verdict import criteria_of

# The assumed true losses, as multiples of the allowed one.
MARGIN_MULTIPLES = (0.1, 0.2, 0.3, 0.5, 1, 1.5, 2)

# The one of them at which a sequential Run's cost is expected.
GOOD_CANDIDATE = 1


def with_chances(plan: Plan, snapshot: Snapshot) -> Plan:
    """For the first candidate, with the same loss in every stratum and no wins."""
    strata = snapshot.sample.strata_of(snapshot.routes[0].name)
    sizes = [one.size for one in strata if one.critical or not plan.sample.cap]
    # An extension's chances depend on its pairs so far, and stand in the earlier Run's next step.
    if (
        not snapshot.can_switch
        or snapshot.sample.extends
        or not all([sum(one.size for one in strata), *sizes])
    ):
        return plan
    losses = [round(times * snapshot.contract.allowed_loss, 6) for times in MARGIN_MULTIPLES]
    found, estimate = (
        [_chance(snapshot, loss, plan.estimate) for loss in losses if loss < 1],
        plan.estimate,
    )
    if (usd := found[GOOD_CANDIDATE].usd) is not None:
        stopped = {"expected_usd": usd, "highest_usd": estimate.expected_usd}
        estimate = estimate.model_copy(
            update=stopped | {"expected_at_loss": losses[GOOD_CANDIDATE]}
        )
    return plan.model_copy(update={"chances": found, "estimate": estimate})


def planning_warnings(proposal: Proposal) -> list[Notice]:
    """Those that matter only until the money is spent."""
    noise = _noise(proposal) if proposal.snapshot.can_switch else ()
    return [*spending_warnings(proposal), *noise, *older_reading(proposal.corpus, proposal.monitor)]


def spending_warnings(proposal: Proposal) -> list[Notice]:
    """Signs that the money would be wasted. A Run tells them before its first call."""
    of_verdicts = (
        (_cannot_pass, _saves_too_little, _free_control, _repeats, _large_sample, changing_prices)
        if proposal.snapshot.can_switch
        else ()
    )
    checks = (_too_long, _paused, _unconfirmed_rules, *of_verdicts)
    return [notice for check in checks for notice in check(proposal)]


def _chance(snapshot: Snapshot, loss: float, estimate: Estimate) -> Chance:
    route, cap = snapshot.routes[0], snapshot.sample.requested
    design = Design.of(snapshot, route)
    noticed = Rates(loss=loss * design.recall, judged=loss * design.recall)
    criteria = criteria_of(snapshot.extended().terms, snapshot.contract, route)
    switch, hold, prompts = chances(
        criteria, design, lambda one: noticed if one.is_judged else LEVEL
    )
    chance = Chance(loss=loss, switch=switch, hold=hold)
    if not snapshot.sample.is_sequential:
        return chance
    unbought = max(0.0, cap - with_those_under_way(prompts))
    usd = estimate.expected_usd - unbought * estimate.usd_per_prompt
    return chance.model_copy(update={"prompts": round(prompts), "usd": usd})


def _too_long(proposal: Proposal) -> Iterator[Notice]:
    told, count = proposal.snapshot.judge_prompt, len(proposal.prompts)
    bounded = [judge for judge in proposal.snapshot.judges if judge.context_tokens]
    unfit, shortened = Counter[str](), Counter[str]()
    for _, prompt in proposal.prompts if bounded else ():
        whole = comparison(told, prompt, {}, {})
        for judge in (judge for judge in bounded if not fits(judge, whole)):
            can_read = fits(judge, comparison_for(judge, told, prompt, {}, {}))
            (shortened if can_read else unfit)[judge.name] += 1
    for judge in bounded:
        window = f"{judge.name}'s {judge.context_tokens:,} tokens"
        if unfit[judge.name]:
            yield Notice(
                code="too_long",
                message=f"{unfit[judge.name]} of {count} conversations may not fit {window} even "
                "without the answers, so it will not vote on them. Seat a judge with a larger "
                "window, or correct its context_tokens.",
            )
        if shortened[judge.name]:
            yield Notice(
                code="results_shortened",
                message=f"{shortened[judge.name]} of {count} conversations fit {window} only with "
                "the middle of their longest tool results left out, which it is told. It could "
                "miss a loss that lies there. The control and the candidates get them whole.",
            )


def _unconfirmed_rules(proposal: Proposal) -> Iterator[Notice]:
    if paths := proposal.snapshot.unconfirmed_rules:
        yield Notice(
            code="unconfirmed_rule",
            message=f"The logs show no field for these rules: {', '.join(paths)}. If no answer of "
            "the Run has one either, no candidate can switch. Check their spelling.",
        )


def _cannot_pass(proposal: Proposal) -> Iterator[Notice]:
    snapshot = proposal.snapshot
    narrowest = min(snapshot.routes, key=lambda route: route.share)
    design = Design.of(snapshot, narrowest)
    for term in (
        snapshot.extended().terms if design.effective_size or snapshot.sample.is_sequential else ()
    ):
        for subject, criterion in term.criteria(snapshot.contract).items():
            if not isinstance(criterion, RateCriterion) or not on_route(criterion, narrowest):
                continue
            size, most = design.best_case(criterion)
            # A critical category that cannot fill its reserve is refused.
            if most > criterion.limit and not (subject and design.stratum(subject).is_short):
                name = lower_first(term.gate_name(snapshot.contract) or term.name)
                what = f'its loss in "{subject}"' if subject else f"its {name}"
                fix = _more_evidence(proposal, subject, size * most / criterion.limit)
                yield Notice(
                    code="cannot_pass",
                    message=f"Even a faultless candidate cannot pass: the sample is worth "
                    f"{size:.0f} {snapshot.sample.noun}s, which can only bound {what} to "
                    f"{percent(most)}, and {percent(criterion.limit)} is allowed. {fix}",
                )
                return


def _more_evidence(proposal: Proposal, category: str, needed: float) -> str:
    """More turns of the same few conversations add next to nothing."""
    categories = [category] if category else []
    conversations, worth = conversations_in(proposal, categories)
    if worth >= needed or proposal.snapshot.sample.conversation_factor == 1:
        return "Ingest more of that category's traffic." if category else "Ask for a larger sample."
    is_cured = worth_by_task(proposal, categories) >= needed
    return (
        f"Turns of one conversation tend to fail together, and all the records of these "
        f"{counted(conversations, 'conversation')} are worth {worth:.0f} separate ones, so no "
        f"sample of them is enough. {BY_TASK if is_cured else 'Ingest more conversations'}."
    )


def _saves_too_little(proposal: Proposal) -> Iterator[Notice]:
    least = proposal.snapshot.contract.min_savings
    for route in proposal.snapshot.routes:
        if least is not None and route.cost_share < least:
            yield Notice(
                code="cannot_pass",
                message=f"The route {route.name} cannot pass: what it moves is "
                f"{percent(route.cost_share)} of the control's cost, and {percent(least)} must be "
                "saved. Move more categories, or lower min_savings.",
            )


def _large_sample(proposal: Proposal) -> Iterator[Notice]:
    snapshot = proposal.snapshot
    safe = LARGEST_SAFE_SIZE[snapshot.contract.design]
    if snapshot.takes_judges_as_faultless and snapshot.sample.requested > safe:
        yield Notice(
            code="judge_recall",
            message=f"Judges miss some losses, and a {snapshot.contract.design} Run of more than "
            f"{safe:,} {snapshot.sample.noun}s is precise enough for that to raise its chance of "
            "a wrong switch. Allow for it with judge_recall = 0.95 under [contract], or with "
            '"calibrated".',
        )


def _free_control(proposal: Proposal) -> Iterator[Notice]:
    snapshot = proposal.snapshot
    price = snapshot.control.price
    if snapshot.contract.min_savings is not None and price and not price.at_worst(1, 1):
        yield Notice(
            code="cannot_pass",
            message="No candidate can pass: the control costs nothing, so savings cannot be "
            'measured. Give it its real price, or set min_savings = "none".',
        )


def _paused(proposal: Proposal) -> Iterator[Notice]:
    for run in paused_runs(proposal.home, proposal.snapshot)[:1]:
        yield Notice(
            code="paused_run",
            message=f"Run {run.id} asks the same and is paused. `switchgate resume {run.id}` goes "
            "on from what it has paid for, and a new Run buys all of that again.",
        )


def _repeats(proposal: Proposal) -> Iterator[Notice]:
    snapshot = proposal.snapshot
    for candidate in snapshot.routes[:1] if snapshot.ladder else snapshot.routes:
        earlier = earlier_runs(proposal.home, snapshot, candidate)
        if is_repeat(earlier, snapshot.sample.requested):
            least, same = least_follow_up(earlier), [one for one in earlier if not one.differences]
            fix = f" A sample of {least:,} or more would not be." * (not is_repeat(earlier, least))
            yield Notice(
                code="repeat",
                message=f"{counted(len(same), 'earlier Run')} asked the same of "
                f"{candidate.name}, so this result will be marked a repeat.{fix}",
            )


def _noise(proposal: Proposal) -> Iterator[Notice]:
    snapshot = proposal.snapshot
    advice = latest_pilot(proposal.home, snapshot)
    if advice is None:
        yield Notice(
            code="no_pilot",
            message="No pilot has measured how often the control loses to itself. If it often "
            "does, an equal candidate cannot pass. "
            f"Find out with {proposal.monitor.command('pilot')}.",
        )
    elif advice.measure == "net" != snapshot.contract.measure:
        yield Notice(
            code="noise_floor",
            message=f"In its pilot the control lost to itself on {percent(advice.noise_floor)} of "
            'the traffic, which counts against any candidate. The pilot advised measure = "net".',
        )
