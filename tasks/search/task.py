"""The stages that only a search has, as Prefect tasks."""

from switchgate.schemas.search import SearchResult
from switchgate.store.runs import Run
from switchgate.tasks.search.page import search_markdown, write_page
from switchgate.tasks.search.proposal import store_findings
from switchgate.tasks.search.result import search_result
from switchgate.tasks.stage import artifact_key, link_to, publish, stage


@stage
def propose_routes(search: Run) -> None:
    store_findings(search)


@stage
def report_search(search: Run) -> SearchResult:
    write_page(search)
    result = search_result(search)
    key = artifact_key(result.monitor, "search")
    publish(
        link_to(f"reports/{search.id}.html", "Open the page") + search_markdown(result),
        key,
        f"Search {search.id}",
    )
    return result
