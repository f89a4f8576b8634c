"""LangSmith: runs of type llm are read, and outcomes become feedback."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cached_property, partial
from uuid import UUID

from switchgate.platforms.api import Page, PlatformApi, PlatformFailure, Rejected, field_of, moment
from switchgate.schemas.base import Json
from switchgate.schemas.platform import LangSmith
from switchgate.schemas.writeback import Address, PlatformScore

IDS = ["id", "trace_id", "start_time"]
CALL_FIELDS = [
    *IDS,
    *("name", "run_type", "status", "error", "end_time", "tags"),
    *("inputs", "outputs", "extra", "prompt_tokens", "completion_tokens"),
]
V1_PAGE_SIZE = 100
# Every query needs a span of time, and may cover no more than this.
LONGEST_SPAN = timedelta(days=400)
# A team's own log and the platform may time one call differently.
LEEWAY = timedelta(days=1)


class LangSmithClient:
    def __init__(self, platform: LangSmith, api: PlatformApi) -> None:
        self._platform, self._api = platform, api

    @cached_property
    def _project_id(self) -> str:
        name = self._platform.project
        projects = self._api.objects(self._api.get("/sessions", name=name, limit=1))
        if not projects:
            raise PlatformFailure(
                f'{self._platform.url} has no project "{name}" for this key. '
                f"Check project and workspace_id under {self._platform.table}."
            )
        return str(projects[0].get("id"))

    @cached_property
    def _has_v2(self) -> bool:
        """A server says which store answers its queries. The newer may lack version 1."""
        info = self._if_there("/info")
        return bool(field_of(field_of(info, "instance_flags"), "sdb_query_enabled"))

    def calls(self, start: datetime, end: datetime) -> Iterator[Json]:
        return self._runs(self._project_id, start, end, None)

    def _runs(
        self, project: str, start: datetime, end: datetime, id_: str | None
    ) -> Iterator[Json]:
        """The model calls, or else the ids of the one run named."""
        fields, ids = (IDS, [id_]) if id_ else (CALL_FIELDS, None)
        if self._has_v2:
            query: Json = {
                "project_ids": [project],
                "ids": ids,
                "run_type": None if ids else "LLM",
                "min_start_time": moment(start),
                "max_start_time": moment(end),
                "selects": [name.upper() for name in (*fields, "project_id", "parent_run_ids")],
                "page_size": self._platform.page_size,
            }
            return self._api.paged(partial(self._page_v2, query))
        query = {
            "session": [project],
            "id": ids,
            "run_type": None if ids else "llm",
            "start_time": moment(start),
            "filter": f'lt(start_time, "{moment(end)}")',
            "select": [*fields, "session_id", "parent_run_id"],
            "limit": min(self._platform.page_size, V1_PAGE_SIZE),
        }
        return self._api.paged(partial(self._page_v1, query))

    def _page_v1(self, query: Json, cursor: str | None) -> Page:
        body = self._api.post("/runs/query", query | {"cursor": cursor})
        return self._api.objects(body, "runs"), field_of(field_of(body, "cursors"), "next")

    def _page_v2(self, query: Json, cursor: str | None) -> Page:
        root = re.sub(r"/api(/v1)?$", "", self._platform.url)
        body = self._api.post(f"{root}/api/v2/runs/query", query | {"cursor": cursor})
        return list(map(_as_exported, self._api.objects(body, "items"))), field_of(
            body, "next_cursor"
        )

    def write(self, score: PlatformScore, *, maybe_sent: bool) -> bool:
        run = self._run_at(score.address)
        if run and not (maybe_sent and self._if_there(f"/feedback/{score.id}")):
            self._create(score, run)
        return bool(run)

    def _run_at(self, address: Address) -> Json | None:
        # A trace has the id of its root run.
        run_id = _uuid(address.span_id or address.trace_id)
        if not run_id:
            return None
        end = (address.logged_at or datetime.now(UTC)) + LEEWAY
        start = end - (2 * LEEWAY if address.logged_at else LONGEST_SPAN)
        runs = self._runs(_uuid(address.project_id) or self._project_id, start, end, run_id)
        return next((run for run in runs if run.get("id") == run_id), None)

    def _create(self, score: PlatformScore, run: Json) -> None:
        feedback = {
            "id": score.id,
            "run_id": run["id"],
            **{name: run.get(name) for name in ("trace_id", "session_id", "start_time")},
            "key": score.name,
            "value": score.outcome,
            "score": score.number,
            "comment": score.comment,
            "feedback_source": {"type": "api", "metadata": score.metadata},
            # By default, feedback moves its trace to the longer retention, which costs more.
            "extend_trace_retention": False,
        }
        try:
            self._api.post("/feedback", feedback)
        except Rejected as rejected:
            # A conflict means that an earlier attempt arrived.
            if rejected.status != 409:
                raise

    def _if_there(self, path: str) -> object:
        try:
            return self._api.get(path)
        except Rejected as rejected:
            if rejected.status != 404:
                raise
            return None


def _as_exported(run: Json) -> Json:
    """Version 2 names the project and the parent otherwise."""
    ancestors = run.get("parent_run_ids")
    parent = ancestors[-1] if ancestors and isinstance(ancestors, list) else None
    return run | {"session_id": run.get("project_id"), "parent_run_id": parent}


def _uuid(text: str | None) -> str | None:
    try:
        return str(UUID(text or ""))
    except ValueError:
        return None
