"""The Run that would settle an inconclusive one, as a command with its chance and its price."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from switchgate.gateway.ledger import spent_on
from switchgate.schemas.decision import FollowUp
from switchgate.schemas.result import Spend
from switchgate.schemas.snapshot import Snapshot
from switchgate.schemas.wording import counted, dollars
from switchgate.stats.power import SEARCH_RUNS, WORTHWHILE_CHANCE, Design, Truth
from switchgate.stats.tally import Rates, Tally
from switchgate.store.runs import Run
from switchgate.store.spend import spend_of
from switchgate.tasks.decide.findings import Findings
from switchgate.terms.verdict import chances

SIZES = (200, 300, 450, 600, 900, 1200, 2000)
# The parts of the added prompts that may go to the undecided critical categories.
RESERVE_PARTS = (1.0, 0.6, 0.3)
TOO_CLOSE = (
    "It is too close to the margin: if the rates seen are the true ones, no Run of up to "
    f"{SIZES[-1]:,} prompts is likely to settle it. Keep the control, or try another candidate; "
    "a larger sample helps only if this one was unlucky."
)


@dataclass(frozen=True)
class Rerun:
    """This Run without the candidates that it has settled, which need not be paid for again."""

    run: Run
    settled: Collection[str]

    @cached_property
    def snapshot(self) -> Snapshot:
        snapshot = self.run.snapshot()
        still_open = [one for one in snapshot.candidates if one.name not in self.settled]
        return snapshot.model_copy(update={"candidates": still_open})

    @cached_property
    def spend(self) -> Spend:
        return spend_of(self.run)

    @cached_property
    def share(self) -> float:
        """Of this Run's cost."""
        return 1 - spent_on(self.run, self.settled) / self.spend.usd if self.spend.usd else 1.0


def follow_up(findings: Findings, rerun: Rerun) -> tuple[str, FollowUp | None]:
    """In words, and as figures. Its price is this Run's own, scaled to the larger sample."""
    snapshot = rerun.snapshot
    found = _settling_design(Design.of(snapshot), findings)
    if found is None:
        return TOO_CLOSE, None
    design, chance = found
    scale = rerun.share * design.size / snapshot.sample.size
    # Under a seed fixed in the file, a larger sample would start with this Run's prompts again.
    seed = (snapshot.sample.seed + 1) % 2**63
    offer = FollowUp(
        command=snapshot.command(design.size, design.raised_reserves, seed),
        sample_size=design.size,
        critical_sample=design.raised_reserves,
        chance=chance,
        expected_usd=scale * rerun.spend.usd,
        cautious_usd=scale * snapshot.cautious_usd,
    )
    return " ".join(_sentences(offer, design, rerun.spend.ceilings[0].usd)), offer


def _settling_design(design: Design, findings: Findings) -> tuple[Design, float] | None:
    """The smallest that would probably give a verdict, and its chance of one."""
    truths = {tally.stratum: _as_seen(tally) for tally in findings.tallies}
    undecided = [id_ for id_, gate in findings.gates.critical.items() if gate.status == "uncertain"]

    def with_chance(larger: Design) -> tuple[Design, float]:
        return larger, sum(chances(findings.terms, larger, truths, findings.observed, SEARCH_RUNS))

    for size in (size for size in SIZES if size > design.size):
        best = max(map(with_chance, _grown(design, size, undecided)), key=lambda one: one[1])
        if best[1] >= WORTHWHILE_CHANCE:
            return best
    return None


def _grown(design: Design, size: int, undecided: Sequence[str]) -> Iterator[Design]:
    """A rare category gains nothing from a larger sample unless its reserve grows too."""
    yield design.resized(size, design.raised_reserves)
    for part in RESERVE_PARTS if undecided else ():
        added = part * (size - design.size) / len(undecided)
        reserves = {
            one.id: int((one.size + added) / one.conversation_factor)
            for one in design.strata
            if one.id in undecided
        }
        yield design.resized(size, design.raised_reserves | reserves)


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
