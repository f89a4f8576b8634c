"""A search for the best route, and its confirmation on fresh records."""

from collections.abc import Callable
from pathlib import Path

from prefect.runtime import flow_run

from switchgate.flows.run import pass_gates, whole_run
from switchgate.flows.states import flow_with_named_stops
from switchgate.gateway.running import running, side_by_side
from switchgate.schemas.monitor import ControlMode, Monitor
from switchgate.schemas.run_modes import Searching
from switchgate.schemas.search import SearchResult
from switchgate.store.home import Home
from switchgate.store.runs import Run, run_id_for
from switchgate.tasks.judge.task import check_panels, judge
from switchgate.tasks.replay.task import replay
from switchgate.tasks.search.proposal import monitor_to_confirm
from switchgate.tasks.search.result import find_search
from switchgate.tasks.search.task import propose_routes, report_search


def current_search() -> Run:
    """The flow run's own Run is the confirmation."""
    return Run(Home(), run_id_for(f"search {flow_run.id}"))


def search_name() -> str:
    return f"search {current_search().id}"


@flow_with_named_stops("switchgate-search", search_name)
def search_flow(
    monitor_file: str | Path,
    *,
    confirm: bool = False,
    confirm_size: int | None = None,
    candidates: list[str] | None = None,
    sample_size: int | None = None,
    control_mode: ControlMode | None = None,
    seed: int | None = None,
) -> SearchResult:
    """Try each candidate in each category, and propose a ladder of ever wider routes.

    With `confirm`, test them on other records. One ceiling covers both.
    """
    keys = {"candidates": candidates, "sample_size": sample_size, "control_mode": control_mode}
    search = whole_search(
        lambda: Searching.load(monitor_file, confirm, confirm_size, seed=seed, **keys)
    )
    return confirmed(search, monitor_file, confirm_size) if confirm else report_search(search)


@flow_with_named_stops("switchgate-confirm")
def confirm_flow(
    search_id: str, monitor_file: str | Path, confirm_size: int | None = None
) -> SearchResult:
    """Test the ladder of an earlier search, which is not bought again."""
    return confirmed(find_search(Home(), search_id), monitor_file, confirm_size)


@flow_with_named_stops("switchgate-resume")
def resume_search_flow(search_id: str) -> SearchResult:
    """Go on with a paused or killed search, as far as its proposal."""
    search = find_search(Home(), search_id)
    carry_out_search(search)
    return report_search(search)


def whole_search(read_monitor: Callable[[], Monitor]) -> Run:
    search = current_search()
    pass_gates(search, read_monitor)
    carry_out_search(search)
    return search


def carry_out_search(search: Run) -> None:
    with running(search):
        check_panels(search)
        side_by_side(search, replay, judge)
        propose_routes(search)


def confirmed(search: Run, monitor_file: str | Path, size: int | None) -> SearchResult:
    """Where nothing can move, no confirmation is bought."""
    if monitor := monitor_to_confirm(search, monitor_file, size):
        whole_run(lambda: monitor)
    return report_search(search)
