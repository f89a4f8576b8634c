"""The command that looks for a route and confirms it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from switchgate.cli.exits import DONE, HOLD, INCONCLUSIVE, PAUSED, GateFlags
from switchgate.cli.terminal import JsonFlag, Output

if TYPE_CHECKING:
    from switchgate.schemas.search import SearchResult
    from switchgate.store.runs import Run

PRELOAD = ["switchgate.flows.search", "great_expectations"]


def search(
    monitor: Path,
    /,
    *,
    confirm: bool = False,
    confirm_size: int | None = None,
    earlier: Annotated[str | None, Parameter(name="--from")] = None,
    candidate: list[str] | None = None,
    sample_size: int | None = None,
    control_mode: Literal["replayed", "observed"] | None = None,
    seed: int | None = None,
    gate: bool = False,
    json: JsonFlag = False,
) -> int:
    """Find the categories that can move to a candidate, and propose a route. This spends money.

    Args:
        monitor: The Monitor file.
        confirm: Then test the route on other records, which alone can give a verdict.
        confirm_size: The most prompts for that. By default, as many as the search has.
        earlier: Confirm the search with this id, or "latest", and buy no new one.
        candidate: In place of the file's candidates. Give it for each.
        sample_size: The prompts to search with, in place of the file's sample_size.
        control_mode: In place of the file's control_mode.
        seed: In place of the file's seed.
        gate: Exit 10 (hold) or 11 (inconclusive) unless a route is confirmed.
    """
    keys = {
        "candidates": candidate,
        "sample_size": sample_size,
        "control_mode": control_mode,
        "seed": seed,
    }
    if earlier:
        result = _confirm(earlier, monitor, confirm, confirm_size, keys)
    else:
        result = start_search(monitor, confirm, confirm_size, **keys)
    return tell_search(result, Output(json), GateFlags(gate=gate))


def start_search(monitor: Path, confirm: bool, size: int | None, **keys: Any) -> "SearchResult":
    from switchgate.cli.prefect_session import prefect_session
    from switchgate.schemas.run_modes import Searching

    # A fault in the file is told at once, not after Prefect has started.
    Searching.load(monitor, confirm, size, **keys)
    with prefect_session(preload=PRELOAD):
        from switchgate.flows.search import search_flow

        result: SearchResult = search_flow(
            str(monitor.absolute()), confirm=confirm, confirm_size=size, **keys
        )
    return result


def _confirm(
    name: str, monitor: Path, confirm: bool, size: int | None, keys: dict[str, Any]
) -> "SearchResult":
    from switchgate.cli.prefect_session import prefect_session
    from switchgate.schemas.errors import InputError
    from switchgate.store.home import Home
    from switchgate.tasks.search.proposal import monitor_to_confirm
    from switchgate.tasks.search.result import find_search

    if not confirm or any(value is not None for value in keys.values()):
        raise InputError(
            "--from confirms an earlier search with its own settings, so give it with --confirm, "
            "and at most --confirm-size."
        )
    found = find_search(Home(), name)
    if not monitor_to_confirm(found, monitor, size):
        return result_of(found)
    with prefect_session(preload=PRELOAD):
        from switchgate.flows.search import confirm_flow

        result: SearchResult = confirm_flow(found.id, str(monitor.absolute()), size)
    return result


def go_on(found: "Run") -> "SearchResult":
    from switchgate.cli.prefect_session import prefect_session
    from switchgate.tasks.search.page import write_page

    if found.row().status == "completed":
        write_page(found)
        return result_of(found)
    with prefect_session():
        from switchgate.flows.search import resume_search_flow

        result: SearchResult = resume_search_flow(found.id)
    return result


def result_of(found: "Run") -> "SearchResult":
    from switchgate.tasks.search.result import search_result

    return search_result(found)


def tell_search(result: "SearchResult", output: Output, gates: GateFlags | None = None) -> int:
    from switchgate.cli.summaries.search import search_summary

    output.show(result, lambda: search_summary(result))
    if result.status != "completed":
        return PAUSED
    if not (gates and gates.gate):
        return DONE
    if result.run and result.run.candidates:
        return gates.exit_code(result.run)
    return INCONCLUSIVE if result.ladder else HOLD
