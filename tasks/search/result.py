"""A search's stored facts and those of its confirmation, in the one shape that is reported."""

from collections.abc import Sequence

from switchgate.schemas.errors import InputError
from switchgate.schemas.result import RunResult
from switchgate.schemas.route import Rung
from switchgate.schemas.rows import Draw, Pair
from switchgate.schemas.search import SearchFindings, SearchResult
from switchgate.schemas.snapshot import Snapshot, confirm_command
from switchgate.store.history import confirmation_of
from switchgate.store.home import Home
from switchgate.store.runs import SEARCH, Run, find_run, list_runs
from switchgate.store.spend import spend_of
from switchgate.store.status import status_of
from switchgate.tasks.report.result import result_of
from switchgate.tasks.search.sentences import why_nothing_moves


def find_search(home: Home, name: str) -> Run:
    """By its id, the start of its id, or "latest"."""
    ids = [one.id for one in list_runs(home, kinds=["search"])]
    if not any(name == "latest" or id_.startswith(name) for id_ in ids):
        known = f"The newest is {ids[0]}." if ids else "Start one with `switchgate search MONITOR`."
        raise InputError(f'There is no search "{name}" in {home.home}. {known}')
    return find_run(home, name, ["search"])


def search_result(search: Run) -> SearchResult:
    snapshot, (status, pause_reason) = search.snapshot(), status_of(search.row())
    assert snapshot.search, "it is a search"
    result = SearchResult(
        search_id=search.id,
        monitor=snapshot.monitor,
        status=status,
        pause_reason=pause_reason,
        simulated=snapshot.simulated,
        control=snapshot.control.name,
        candidates=[one.name for one in snapshot.candidates],
        unit=snapshot.sample.unit,
        prompts=snapshot.sample.size,
        categories=snapshot.search.categories,
        warnings=snapshot.notices,
        spend=spend_of(search),
        report=str(search.report_path()) if search.report_path().exists() else None,
    )
    if status != "completed":
        return result
    found, confirmation = search.document(SEARCH, SearchFindings), confirmation_of(search)
    run = result_of(confirmation) if confirmation else None
    proposed, draws = _proposed(found.ladder, run), search.rows(Draw)
    return result.model_copy(
        update={
            "prompts": len({draws[pair.draw].first for pair in search.rows(Pair)}),
            "cells": found.cells,
            "dropped": found.dropped,
            "ladder": found.ladder,
            "proposal": proposed.route if proposed else None,
            "run": run,
            "next_step": _next_step(search, snapshot, found, run),
        }
    )


def _proposed(ladder: Sequence[Rung], run: RunResult | None) -> Rung | None:
    """Once a confirmation has ended, no route that it did not pass is put forward."""
    if run and run.status == "completed":
        return next((rung for rung in ladder if rung.name == run.best), None)
    return next(iter(ladder), None)


def _next_step(
    search: Run, snapshot: Snapshot, found: SearchFindings, run: RunResult | None
) -> str:
    if not found.ladder:
        return why_nothing_moves(found, snapshot)
    if not run:
        command = confirm_command(snapshot.monitor_file, search.id, snapshot.sample.requested)
        return f"Move no traffic yet, because only a confirmation decides. Run `{command}`."
    if run.status != "completed":
        return f"Its confirmation has no verdict yet. See `switchgate show {run.run_id}`."
    return run.leader.next_step
