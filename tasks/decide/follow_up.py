"""The sequential Run that would settle a question, as a command with its chance and its price."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from switchgate.gateway.ledger import spent_by_call
from switchgate.schemas.decision import EarlierRun, FollowUp
from switchgate.schemas.monitor import MAX_SAMPLE
from switchgate.schemas.rows import Draw
from switchgate.schemas.snapshot import Snapshot
from switchgate.schemas.wording import counted, dollars
from switchgate.stats.gates import OVERALL, Criterion, RateCriterion
from switchgate.stats.power import (
    LARGEST_SAFE_SIZE,
    WORTHWHILE_CHANCE,
    Design,
    Endings,
    SequentialRuns,
)
from switchgate.stats.savings import cost_ratio
from switchgate.stats.sequence import with_those_under_way
from switchgate.stats.tally import Rates, rates_of
from switchgate.store.history import least_follow_up
from switchgate.store.runs import Run
from switchgate.store.spend import spend_of
from switchgate.tasks.decide.findings import Findings
from switchgate.tasks.engine.engine import JUDGE, REPLAY
from switchgate.terms.verdict import criteria_of

CAPS = (100, 150, 200, 300, 450, 600, 900, 1200, 2000)


@dataclass(frozen=True)
class Rerun:
    """This Run without the candidates that it has settled, which need not be paid for again."""

    run: Run
    settled: Collection[str]

    @cached_property
    def snapshot(self) -> Snapshot:
        snapshot = self.run.snapshot()
        still_open = [one for one in snapshot.routes if one.name not in self.settled]
        return snapshot.model_copy(update={"routes": still_open})

    @cached_property
    def prices(self) -> tuple[float, float, float]:
        """What it paid for each prompt and beside the sample, and its share of the whole spend."""
        paid = spent_by_call(self.run)
        models = {None, *(name for route in self.snapshot.routes for name in route.models)}
        ours = [(key, usd) for key, usd in paid if key.candidate in models]
        of_sample = [(key.draw, usd) for key, usd in ours if key.purpose in (REPLAY, JUDGE)]
        whole, own, sampled = (sum(usd for _, usd in rows) for rows in (paid, ours, of_sample))
        draws = self.run.rows(Draw)
        prompts = len({draws[draw].first for draw, _ in of_sample})
        return sampled / max(1, prompts), own - sampled, own / whole if whole else 1.0


class Prospect(NamedTuple):
    """The smallest cap that would probably give a verdict."""

    cap: int
    # The prompts that an earlier Run has already bought.
    bought: int
    endings: Endings

    @property
    def chance(self) -> float:
        return sum(self.endings.within(self.cap - self.bought)[:2])

    @property
    def further(self) -> float:
        """The prompts that it would buy, on average."""
        room = self.cap - self.bought
        return min(room, with_those_under_way(self.endings.within(room).prompts))


def follow_up(
    findings: Findings, rerun: Rerun, earlier: Sequence[EarlierRun], changes: Mapping[str, str]
) -> tuple[str, FollowUp] | None:
    """In words, and as figures, under the contract with these changes. None if no Run would do."""
    snapshot, size = rerun.snapshot, findings.snapshot.sample.requested
    if not changes and (prospect := _extension(findings)):
        command = f"switchgate extend {findings.run.id} --sample-size {prospect.cap}"
        return _offered(prospect, command, {}, findings, rerun, changes)
    if snapshot.ladder:
        # A second confirmation of the same search would be a repeat.
        return None
    contract = snapshot.contract.model_copy(update={"design": "sequential", **changes})
    snapshot = snapshot.model_copy(update={"contract": contract})
    design = replace(Design.of(snapshot, findings.candidate), recall=findings.observed.recall)
    caps = _caps(0 if changes else max(2 * size, least_follow_up(earlier)), design)
    runs = _runs(findings, design, max(caps, default=0))
    criteria = criteria_of(findings.terms, contract, findings.candidate)
    if not (prospect := _smallest(caps, 0, runs, criteria)):
        return None
    # Under a seed fixed in the file, it would start with this Run's prompts again.
    seed, reserves = (
        (snapshot.sample.seed + 1) % 2**63,
        Design.of(findings.snapshot).raised_reserves,
    )
    command = snapshot.command(prospect.cap, reserves, seed)
    return _offered(prospect, command, reserves, findings, rerun, changes)


def _extension(findings: Findings) -> Prospect | None:
    """Only the open gates go on, from where they are and within the records of their order."""
    schedule, route = findings.schedule, findings.candidate
    name, design = route.name, Design.of(findings.snapshot, route)
    if not schedule or name not in schedule.running:
        return None
    records = {one.id: one.available for one in design.strata}
    by_call = findings.snapshot.sample.unit == "call"
    whole = findings.snapshot.coverage.drawable if by_call else sum(records.values())
    records[OVERALL] = whole if route.is_lone else route.records
    lanes = schedule.lanes_of[name]
    bought, least = len(schedule.started), findings.snapshot.sample.requested + 1
    caps = [cap for cap in _caps(least, design) if least < cap <= records[OVERALL]]
    runs = replace(
        _runs(
            findings,
            replace(design, recall=findings.observed.recall),
            max(caps, default=0) - bought,
        ),
        read={id_: len(lane.prefixes[name].figures) for id_, lane in lanes.items()},
        records=records,
    )
    tests = (test for lane in lanes.values() for test in lane.tests[name])
    return _smallest(caps, bought, runs, [test.criterion for test in tests if test.is_open])


def _caps(least: int, design: Design) -> list[int]:
    """With one that takes every record, and one that goes past the list."""
    records = min(CAPS[-1], sum(one.available for one in design.strata))
    caps = {*CAPS, records, least, 2 * design.size}
    return sorted(cap for cap in caps if max(least, CAPS[0]) <= cap <= MAX_SAMPLE)


def _runs(findings: Findings, design: Design, most: int) -> SequentialRuns:
    costs = cost_ratio(findings.observed.tallies_of(OVERALL))
    return SequentialRuns(design, partial(_as_seen, findings), most, costs)


def _as_seen(findings: Findings, criterion: RateCriterion) -> Rates:
    """A gate that is to become a net one is taken to face an equal candidate."""
    seen = rates_of(findings.observed.tallies_of(criterion.category), criterion.mark)
    if criterion in criteria_of(findings.terms, findings.snapshot.contract) or not criterion.is_net:
        return seen
    each = (seen.loss + seen.win) / 2
    return seen._replace(loss=each, win=each, judged=each + seen.unresolved)


def _smallest(
    caps: Sequence[int], bought: int, runs: SequentialRuns, criteria: Sequence[Criterion]
) -> Prospect | None:
    if not caps or not criteria:
        return None
    endings = runs.endings(criteria)
    prospects = (Prospect(cap, bought, endings) for cap in caps)
    return next((one for one in prospects if one.chance >= WORTHWHILE_CHANCE), None)


def _offered(
    prospect: Prospect,
    command: str,
    reserves: dict[str, int],
    findings: Findings,
    rerun: Rerun,
    changes: Mapping[str, str],
) -> tuple[str, FollowUp]:
    """Its prices are this Run's own, scaled. An extension keeps the panel check that it has."""
    snapshot, (each, beside, share) = findings.snapshot, rerun.prices
    most, beside = prospect.cap - prospect.bought, 0 if prospect.bought else beside
    offer = FollowUp(
        command=command,
        sample_size=prospect.cap,
        critical_sample=reserves,
        chance=prospect.chance,
        expected_usd=beside + each * prospect.further,
        highest_usd=beside + each * most,
        # The gate's estimate for an extension covers every candidate.
        cautious_usd=(1 if prospect.bought else share)
        * snapshot.cautious_usd
        * most
        / snapshot.sample.new_prompts,
        contract=dict(changes),
    )
    return " ".join(_sentences(offer, prospect, findings)), offer


def _sentences(offer: FollowUp, prospect: Prospect, findings: Findings) -> Iterator[str]:
    snapshot, cap = findings.snapshot, counted(offer.sample_size, findings.snapshot.sample.noun)
    run = (
        f"extending this Run to at most {cap}"
        if prospect.bought
        else f"a sequential Run of at most {cap}"
    )
    premise = "the two are equal" if offer.contract else "the rates seen here are the true ones"
    yield (
        f"If {premise}, {run} gives a verdict "
        f"{min(offer.chance, 0.99):.0%} of the time. It stops as soon as it knows, so it should "
        f"cost about {dollars(offer.expected_usd)}, or {dollars(offer.highest_usd or 0)} if it "
        "needs them all."
    )
    if not prospect.bought and (missing := _missing_records(prospect, findings)):
        yield f"First ingest more traffic: it needs {missing}."
    if offer.cautious_usd > spend_of(findings.run).ceilings[0].usd:
        yield f"run_ceiling_usd must cover about {dollars(offer.cautious_usd)}."
    if snapshot.takes_judges_as_faultless and offer.sample_size > LARGEST_SAFE_SIZE["sequential"]:
        yield "At that size the losses that judges miss begin to tell, so consider judge_recall."
    yield f"Run `{offer.command}`"


def _missing_records(prospect: Prospect, findings: Findings) -> str:
    strata = findings.snapshot.sample.strata_of(findings.candidate.name)
    ended = prospect.endings.prompts <= prospect.cap
    more = "more task" if findings.snapshot.sample.unit == "task" else "more record"
    for one in (one for one in strata if one.critical):
        needed = int(np.quantile(prospect.endings.by_category[one.id][ended], WORTHWHILE_CHANCE))
        if needed > one.available:
            return f'{counted(needed - one.available, more)} of "{one.id}"'
    short = prospect.cap - sum(one.available for one in strata)
    return counted(short, more) if short > 0 else ""
