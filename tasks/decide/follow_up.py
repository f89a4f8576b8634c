"""The Run that would settle an inconclusive one, as a command with its chance and its price."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from switchgate.schemas.decision import FollowUp
from switchgate.schemas.snapshot import Snapshot
from switchgate.schemas.wording import counted, dollars
from switchgate.stats.follow_up import SIZES, settling_design
from switchgate.stats.power import Design, Truth
from switchgate.stats.savings import cost_ratio
from switchgate.stats.tally import Rates, Tally
from switchgate.store.runs import Run
from switchgate.store.spend import spend_of, spent_on
from switchgate.tasks.decide.findings import Findings

TOO_CLOSE = (
    "It is too close to the margin: if the rates seen are the true ones, no Run of up to "
    f"{SIZES[-1]:,} prompts is likely to settle it. Keep the control, or try another candidate; "
    "a larger sample helps only if this one was unlucky."
)


class Rerun(NamedTuple):
    """This Run without the candidates that it has settled, which need not be paid for again."""

    snapshot: Snapshot
    usd: float
    cautious_usd: float
    ceiling_usd: float


def rerun_of(run: Run, settled: Collection[str]) -> Rerun:
    snapshot, spend = run.snapshot(), spend_of(run)
    still_open = [one for one in snapshot.candidates if one.name not in settled]
    share = 1 - spent_on(run, settled) / spend.usd if spend.usd and still_open else 1.0
    narrowed = snapshot.model_copy(update={"candidates": still_open})
    return Rerun(narrowed, share * spend.usd, share * snapshot.cautious_usd, spend.ceilings[0].usd)


def follow_up(findings: Findings, rerun: Rerun) -> tuple[str, FollowUp | None]:
    """In words, and as figures. Its price is this Run's own, scaled to the larger sample."""
    snapshot, tallies = rerun.snapshot, findings.tallies
    undecided = [id_ for id_, gate in findings.gates.critical.items() if gate.status == "uncertain"]
    truths = {tally.stratum: _as_seen(tally) for tally in tallies}
    found = settling_design(Design.of(snapshot), truths, cost_ratio(tallies), undecided)
    if found is None:
        return TOO_CLOSE, None
    design, chance = found
    scale = design.size / snapshot.sample.size
    # Under a seed fixed in the file, a larger sample would start with this Run's prompts again.
    seed = (snapshot.sample.seed + 1) % 2**63
    offer = FollowUp(
        command=snapshot.command(design.size, design.raised_reserves, seed),
        sample_size=design.size,
        critical_sample=design.raised_reserves,
        chance=chance,
        expected_usd=scale * rerun.usd,
        cautious_usd=scale * rerun.cautious_usd,
    )
    return " ".join(_sentences(offer, design, rerun.ceiling_usd)), offer


def _as_seen(tally: Tally) -> Truth:
    rates = Rates.of([tally])
    return Truth(rates.loss, rates.win, rates.unresolved, rates.failures)


def _sentences(offer: FollowUp, design: Design, ceiling_usd: float) -> Iterator[str]:
    yield (
        f"If the rates seen here are the true ones, a fresh Run of {offer.sample_size:,} prompts "
        f"gives a verdict {min(offer.chance, 0.99):.0%} of the time, for about "
        f"{dollars(offer.expected_usd)}."
    )
    if missing := _missing_records(design):
        yield f"First ingest more traffic: it needs {missing}."
    if offer.cautious_usd > ceiling_usd:
        yield f"run_ceiling_usd must cover about {dollars(offer.cautious_usd)}."
    yield f"Run `{offer.command}`"


def _missing_records(design: Design) -> str:
    for one in design.strata:
        if one.critical and one.size > one.available:
            return f'{counted(one.size - one.available, "more record")} of "{one.id}"'
    short = design.size - sum(one.available for one in design.strata)
    return counted(short, "more record") if short > 0 else ""
