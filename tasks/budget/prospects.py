"""What `plan` adds to the gates: whether the Run is likely to be worth its money."""

from collections import Counter
from collections.abc import Iterator

from switchgate.schemas.decision import PairCounts
from switchgate.schemas.notice import Notice
from switchgate.schemas.plan import Chance
from switchgate.schemas.snapshot import Snapshot
from switchgate.schemas.wording import counted, lower_first, percent
from switchgate.stats.power import Design, Truth
from switchgate.stats.tally import Tally
from switchgate.store.history import earlier_runs, is_repeat, latest_pilot, paused_runs
from switchgate.tasks.budget.proposal import Proposal
from switchgate.tasks.engine.prompt import comparison, fits
from switchgate.terms.term import Observed
from switchgate.terms.verdict import chances, each_gate, gates_of

# The assumed true losses, as multiples of the allowed one.
MARGIN_MULTIPLES = (0.1, 0.2, 0.3, 0.5, 1, 1.5, 2)


def verdict_chances(snapshot: Snapshot) -> list[Chance]:
    """With the same loss in every stratum, and no wins."""
    if not snapshot.can_switch or not min((one.size for one in snapshot.sample.strata), default=0):
        return []
    losses = [round(times * snapshot.contract.allowed_loss, 6) for times in MARGIN_MULTIPLES]
    return [_chance(snapshot, loss) for loss in losses if loss < 1]


def planning_warnings(proposal: Proposal) -> list[Notice]:
    """Those that matter only until the money is spent."""
    noise = _noise(proposal) if proposal.snapshot.can_switch else ()
    return [*spending_warnings(proposal), *noise]


def spending_warnings(proposal: Proposal) -> list[Notice]:
    """Signs that the money would be wasted. A Run tells them before its first call."""
    of_verdicts = (_cannot_pass, _free_control, _repeats) if proposal.snapshot.can_switch else ()
    return [notice for check in (_too_long, _paused, *of_verdicts) for notice in check(proposal)]


def _chance(snapshot: Snapshot, loss: float) -> Chance:
    truths = {stratum.id: Truth(loss) for stratum in snapshot.sample.strata}
    switch, hold = chances(snapshot.extended().terms, Design.of(snapshot), truths)
    return Chance(loss=loss, switch=switch, hold=hold)


def _too_long(proposal: Proposal) -> Iterator[Notice]:
    snapshot = proposal.snapshot
    bounded = [judge for judge in snapshot.judges if judge.context_tokens]
    asked = (comparison(snapshot.judge_prompt, one, {}, {}) for _, one in proposal.prompts)
    unfit = Counter(
        judge.name
        for one in (asked if bounded else ())
        for judge in bounded
        if not fits(judge, one)
    )
    for judge in bounded:
        if count := unfit[judge.name]:
            yield Notice(
                code="too_long",
                message=f"{count} of {len(proposal.prompts)} conversations may not fit "
                f"{judge.name}'s {judge.context_tokens:,} tokens even without the answers, so it "
                "will not vote on them. Seat a judge with a larger window, or correct its "
                "context_tokens.",
            )


def _cannot_pass(proposal: Proposal) -> Iterator[Notice]:
    snapshot = proposal.snapshot
    faultless = [
        Tally(one.id, one.critical, one.share, one.conversation_factor, PairCounts(level=one.size))
        for one in snapshot.sample.strata
        if one.size
    ]
    if not faultless:
        return
    terms, observed = (
        snapshot.extended().terms,
        Observed(snapshot.contract, len(snapshot.candidates), faultless),
    )
    for term, subject, gate in each_gate(terms, gates_of(terms, observed)):
        # A critical category that is too small is refused, and savings have no bounds yet.
        if gate.status != "pass" and gate.upper is not None and not subject:
            yield Notice(
                code="cannot_pass",
                message="Even a faultless candidate cannot pass: the sample is worth "
                f"{observed.rates.size:.0f} prompts, which can only bound its "
                f"{lower_first(term.name)} to {percent(gate.upper)}, and {percent(gate.limit)} is "
                "allowed. Ask for a larger sample.",
            )
            return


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
    for candidate in snapshot.candidates:
        earlier = earlier_runs(proposal.home, snapshot.monitor, snapshot.question(candidate))
        if is_repeat(earlier, snapshot.sample.requested):
            yield Notice(
                code="repeat",
                message=f"{counted(len(earlier), 'earlier Run')} asked the same of "
                f"{candidate.name}, so this result will be marked a repeat.",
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
