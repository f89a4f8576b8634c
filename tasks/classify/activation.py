"""Which categories a contract may name: those declared, and those that a person has activated."""

from collections.abc import Iterator

import polars as pl
from sqlmodel import select

from switchgate.schemas.category import UNCATEGORIZED, Category, Origin, category_id
from switchgate.schemas.errors import InputError, suggest
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.tables import ActivationRow
from switchgate.store.discoveries import discovered_ids
from switchgate.store.home import Home
from switchgate.store.monitors import register
from switchgate.store.scope import REPLAYABLE, in_scope
from switchgate.tasks.classify.assignment import classify_corpus


def list_categories(home: Home, monitor: Monitor) -> list[Category]:
    """Every category that is declared, activated or found in scope, the largest first."""
    return categories_of(home, monitor, in_scope(classify_corpus(home, monitor), monitor))


def categories_of(home: Home, monitor: Monitor, scoped: pl.LazyFrame) -> list[Category]:
    """The same, for a caller that already has the records in scope."""
    return sorted(_categories(home, monitor, scoped), key=lambda one: (-one.records, one.id))


def activate(home: Home, monitor: Monitor, name: str, person: str) -> Category:
    """Activating twice changes nothing: the first person stays on the record."""
    if not person.strip():
        raise InputError("An activation needs the name of the person who makes it: --by NAME.")
    register(home, monitor)
    id_ = category_id(name)
    known = {category.id: category for category in list_categories(home, monitor)}
    if id_ not in known:
        raise InputError(f'The ingested traffic has no category "{name}". {suggest(id_, known)}')
    if known[id_].status == "proposed":
        with home.session() as session:
            row = ActivationRow(monitor=monitor.name, category=id_, activated_by=person.strip())
            session.add(row)
    return next(category for category in list_categories(home, monitor) if category.id == id_)


def _categories(home: Home, monitor: Monitor, records: pl.LazyFrame) -> Iterator[Category]:
    tallies = records.group_by("category").agg(pl.len(), REPLAYABLE.sum()).collect()
    counts = {id_: (total, replayable) for id_, total, replayable in tallies.iter_rows()}
    whole = sum(total for total, _ in counts.values())
    activations = _activations(home, monitor)
    origins: dict[str, Origin] = {UNCATEGORIZED: "none"}
    origins |= dict.fromkeys(discovered_ids(home, monitor.name), "discovered")
    for id_ in {*counts, *monitor.categories, *activations}:
        total, replayable = counts.get(id_, (0, 0))
        declared, activation = id_ in monitor.categories, activations.get(id_)
        yield Category(
            id=id_,
            origin="declared" if declared else origins.get(id_, "label"),
            status="active" if declared or activation else "proposed",
            critical=id_ in monitor.contract.critical,
            records=total,
            replayable=replayable,
            share=total / whole if whole else 0.0,
            activated_by=activation.activated_by if activation else None,
            activated_at=activation.activated_at if activation else None,
        )


def _activations(home: Home, monitor: Monitor) -> dict[str, ActivationRow]:
    with home.session() as session:
        rows = session.exec(select(ActivationRow).where(ActivationRow.monitor == monitor.name))
        return {row.category: row for row in rows}
