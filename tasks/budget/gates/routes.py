"""Gates on routes and on a search: the categories exist, and have traffic enough to decide on."""

from collections.abc import Iterator

import polars as pl

from switchgate.schemas.category import UNCATEGORIZED, category_id
from switchgate.schemas.errors import suggest
from switchgate.schemas.notice import Refusal
from switchgate.schemas.sample import MIN_SAMPLE
from switchgate.schemas.wording import counted
from switchgate.store.scope import categorized
from switchgate.store.units import units_in_scope
from switchgate.tasks.budget.proposal import Proposal
from switchgate.tasks.classify.categories import classify_corpus


def known_categories(proposal: Proposal) -> Iterator[Refusal]:
    """After a slip of the pen, a category that was meant to stay would move."""
    known = {UNCATEGORIZED, *(category.id for category in proposal.categories)}
    # A rung's categories come from a search, and may have left a window since.
    # A verification sees only those that moved.
    snapshot = proposal.snapshot
    for route in () if snapshot.ladder or snapshot.verifies else snapshot.routes:
        for id_ in sorted(route.categories.keys() - known) if proposal.records.height else ():
            yield Refusal(
                code="category_not_active",
                message=f'The route {route.name} names "{id_}", which is no category in scope. '
                f"{suggest(id_, known)} If it has no traffic yet, declare it under [categories].",
                figures={"candidate": route.name, "category": id_},
            )


def traffic_to_move(proposal: Proposal) -> Iterator[Refusal]:
    for route in proposal.snapshot.routes:
        if route.kept and route.records < MIN_SAMPLE:
            yield Refusal(
                code="corpus_too_small",
                message=f"The route {route.name} moves {counted(route.records, 'record')} that can "
                f"be replayed, and no verdict rests on fewer than {MIN_SAMPLE}. Ingest more "
                "traffic, or move more categories.",
                figures={"candidate": route.name, "usable": route.records},
            )


def categories_to_search(proposal: Proposal) -> Iterator[Refusal]:
    snapshot, monitor = proposal.snapshot, proposal.monitor
    if snapshot.search and len(snapshot.search.categories) == len(snapshot.candidates) == 1:
        (only,) = snapshot.search.categories
        yield Refusal(
            code="category_not_active",
            message=f'All traffic in scope is in one category, "{only}", so there is no route to '
            "search for. Set category_field under [traffic], declare [categories], or run "
            f"{monitor.command('categories discover')}.",
            figures={"category": only},
        )


def known_before_the_call(proposal: Proposal) -> Iterator[Refusal]:
    """Production must be able to send a request where the Run did."""
    snapshot, monitor = proposal.snapshot, proposal.monitor
    for id_ in map(category_id, monitor.traffic.exclude_categories):
        if id_ in monitor.categories and monitor.categories[id_].tools:
            yield Refusal(
                code="unknown_before_call",
                message=f'"{id_}" goes by the tool that is called, so production could not keep '
                "it from the candidate. Take it out of exclude_categories, and make it critical.",
                figures={"category": id_},
            )
            return
    if not snapshot.search and all(route.is_lone for route in snapshot.routes):
        return
    for begins_as, category, count in _turning_out_otherwise(proposal):
        differs = (one.model_for(begins_as) != one.model_for(category) for one in snapshot.routes)
        if snapshot.search or any(differs):
            units = counted(count, "call" if snapshot.sample.unit == "call" else "task")
            same = "" if snapshot.search else "Send both to one model, or "
            fix = f'{same}{"take" if same else "Take"} "{category}" out of the Monitor'
            if not snapshot.is_routable and snapshot.sample.unit == "call":
                fix += ' and set unit = "task", under which easy steps hide no lost one'
            yield Refusal(
                code="unknown_before_call",
                message=f'Production would route {units} as "{begins_as}" that turn out to be '
                f'"{category}", by a tool that is called or by a later step. So a route cannot '
                f"treat the two apart. {fix}.",
                figures={"category": category, "routed_as": begins_as, "count": count},
            )
            return


def _turning_out_otherwise(proposal: Proposal) -> list[tuple[str, str, int]]:
    monitor, early = proposal.monitor, proposal.monitor.before_the_call()
    if proposal.snapshot.is_routable and monitor.contract.unit == "call":
        return []
    known = categorized(classify_corpus(proposal.home, early), early)
    return (
        units_in_scope(proposal.corpus, monitor)
        .join(known.select("row", begins_as="category"), "row")
        .filter(pl.col("begins_as") != pl.col("category"))
        .group_by("begins_as", "category")
        .len()
        .sort("len", "category", "begins_as", descending=True)
        .collect()
        .rows()
    )
