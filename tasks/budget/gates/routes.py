"""Gates on routes and on a search: the categories exist, and have traffic enough to decide on."""

from collections.abc import Iterator

from switchgate.schemas.category import UNCATEGORIZED
from switchgate.schemas.errors import suggest
from switchgate.schemas.notice import Refusal
from switchgate.schemas.sample import MIN_SAMPLE
from switchgate.schemas.wording import counted
from switchgate.tasks.budget.proposal import Proposal


def known_categories(proposal: Proposal) -> Iterator[Refusal]:
    """After a slip of the pen, a category that was meant to stay would move."""
    known = {UNCATEGORIZED, *(category.id for category in proposal.categories)}
    # A rung's categories come from a search, and may have left a window since.
    for route in () if proposal.snapshot.ladder else proposal.snapshot.routes:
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
