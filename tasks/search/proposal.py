"""The last stage of a search: from its pairs to a ladder, and the Monitor that confirms it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from switchgate.schemas.decision import PairCounts
from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor_file import load_monitor
from switchgate.schemas.route import Ladder
from switchgate.schemas.rows import Draw, Pair, PairFigures, Replay
from switchgate.schemas.run_modes import Sequel, checked_confirm_size
from switchgate.schemas.sample import MIN_SAMPLE
from switchgate.schemas.search import Cell, Obstacle, SearchFindings
from switchgate.schemas.snapshot import Snapshot
from switchgate.stats.allocation import critical_reserve
from switchgate.stats.cells import Estimator, Expectation
from switchgate.stats.ladder import build_ladder
from switchgate.stats.tally import Tally, rates_of
from switchgate.stats.units import by_unit
from switchgate.store.runs import SEARCH, Run
from switchgate.store.spend import keep_of_allowance, spend_of
from switchgate.store.status import complete
from switchgate.terms.verdict import estimator_of


def store_findings(search: Run) -> None:
    if SEARCH not in search.files():
        by_draw = by_unit(
            search.snapshot().contract, search.rows(Pair), search.rows(Draw), search.rows(Replay)
        )
        pairs = [pair for draw in sorted(by_draw) for pair in by_draw[draw].values()]
        keep_of_allowance(search, len({pair.draw for pair in search.rows(Pair)}))
        search.commit(search.stage_json(SEARCH, _findings(search.snapshot(), pairs)))
    complete(search)


def _findings(snapshot: Snapshot, pairs: Sequence[PairFigures]) -> SearchFindings:
    assert snapshot.search, "only a search proposes routes"
    estimator, by_candidate = estimator_of(snapshot), defaultdict(list)
    for pair in pairs:
        by_candidate[pair.candidate].append(pair)
    dropped = {
        name: why for name, own in by_candidate.items() if (why := estimator.why_dropped(own))
    }
    expected = {
        name: [
            one._replace(obstacle=one.obstacle or dropped.get(name) or _too_few(one, estimator))
            for one in estimator.expectations(own)
        ]
        for name, own in by_candidate.items()
    }
    return SearchFindings(
        cells=[_cell(one, estimator) for own in expected.values() for one in own],
        dropped=dropped,
        ladder=build_ladder(
            expected, estimator, snapshot.control.name, may_mix=snapshot.search.may_mix
        ),
    )


def _too_few(cell: Expectation, estimator: Estimator) -> Obstacle | None:
    """The confirmation would be refused, were a critical category unable to fill its reserve."""
    errors, records = estimator.errors, estimator.traffic[cell.category].worth
    reserves = (
        critical_reserve(one.limit * errors.recall, errors.switch)
        for one in estimator.critical(cell.category)
    )
    return "few_records" if records < max(reserves, default=0) else None


def _cell(expected: Expectation, estimator: Estimator) -> Cell:
    loss = estimator.overall[0]
    seen = rates_of([Tally("", 1, 1, expected.pairs)], loss.mark)
    return Cell(
        candidate=expected.candidate,
        category=expected.category,
        pairs=PairCounts.model_validate(Counter(pair.outcome for pair in expected.pairs)),
        loss=loss.estimate(seen),
        expected_loss=estimator.score(loss, expected.rates[loss]),
        savings=expected.savings,
        obstacle=expected.obstacle,
    )


def monitor_to_confirm(search: Run, file: Path | str, size: int | None) -> Sequel | None:
    """None where nothing can move. The cap is cut to the records that the widest rung has."""
    if SEARCH not in search.files():
        raise InputError(
            f"Search {search.id} has not ended. Go on with `switchgate resume {search.id}`."
        )
    snapshot, rungs = search.snapshot(), search.document(SEARCH, SearchFindings).ladder
    if (name := load_monitor(file).name) != snapshot.monitor:
        raise InputError(
            f'Search {search.id} belongs to the Monitor "{snapshot.monitor}", not "{name}".'
        )
    size = checked_confirm_size(True, size, snapshot.sample.requested)
    if not rungs or not snapshot.search:
        return None
    moved = (category for rung in rungs for category in rung.adds)
    records = sum(snapshot.search.categories[category].records for category in moved)
    # Records that some host cannot take are known only by their share in the search.
    sendable = 1 - 2 * snapshot.sample.set_aside_records / sum(
        one.available for one in snapshot.sample.strata
    )
    cap = min(size, max(MIN_SAMPLE, int(records * sendable)))
    ladder = Ladder(search_id=search.id, rungs=rungs)
    return Sequel.load(file, snapshot, cap, ladder, spent_usd=spend_of(search).usd)
