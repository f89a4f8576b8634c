"""LangSmith: runs of type llm are read, and outcomes become feedback."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property, partial
from uuid import UUID

from switchgate.platforms.api import Page, PlatformApi, PlatformFailure, Rejected, field_of, moment
from switchgate.schemas.base import Json
from switchgate.schemas.platform import LangSmith
from switchgate.schemas.writeback import Address, PlatformScore, UserScore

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
        self, project: str, start: datetime, end: datetime, ids: list[str] | None
    ) -> Iterator[Json]:
        """The model calls, or else the ids of the runs named."""
        fields = IDS if ids else CALL_FIELDS
        if self._has_v2:
            query: Json = {
                "project_ids": [project],
                "ids": ids,
                "run_type": None if ids else "LLM",
                "min_start_time": moment(start),
                "max_start_time": moment(end),
                "selects": [name.upper() for name in (*fields, "project_id", "parent_run_ids")],
            }
            return self._api.paged(partial(self._page_v2, query))
        query = {
            "session": [project],
            "id": ids,
            "run_type": None if ids else "llm",
            "start_time": moment(start),
            "filter": f'lt(start_time, "{moment(end)}")',
            "select": [*fields, "session_id", "parent_run_id"],
        }
        return self._api.paged(partial(self._page_v1, query))

    def _page_v1(self, query: Json, cursor: str | None) -> Page:
        limit = min(self._api.page_size, V1_PAGE_SIZE)
        body = self._api.post("/runs/query", query | {"cursor": cursor, "limit": limit})
        return self._api.objects(body, "runs"), field_of(field_of(body, "cursors"), "next")

    def _page_v2(self, query: Json, cursor: str | None) -> Page:
        root = re.sub(r"/api(/v1)?$", "", self._platform.url)
        page = {"cursor": cursor, "page_size": self._api.page_size}
        body = self._api.post(f"{root}/api/v2/runs/query", query | page)
        return list(map(_as_exported, self._api.objects(body, "items"))), field_of(
            body, "next_cursor"
        )

    def scores(self, name: str, start: datetime, span_ids: Sequence[str]) -> Iterator[UserScore]:
        query = {"session": self._project_id, "key": name, "min_created_at": moment(start)}

        def page_after(read: int | None) -> Page:
            limit = min(self._api.page_size, V1_PAGE_SIZE)
            found = self._api.objects(self._api.get("/feedback", offset=read, limit=limit, **query))
            return found, (read or 0) + limit if len(found) >= limit else None

        for one in self._api.paged(page_after):
            value = one.get("value") if one.get("score") is None else one["score"]
            yield UserScore(str(one.get("run_id")), value, str(one.get("modified_at")))

    def write(self, scores: Sequence[PlatformScore], in_doubt: Collection[str]) -> Iterator[str]:
        runs = self._runs_at([score.address for score in scores])
        for score in scores:
            if run := runs.get(_run_id(score.address)):
                if not (score.id in in_doubt and self._if_there(f"/feedback/{score.id}")):
                    self._create(score, run)
                yield score.id

    def _runs_at(self, addresses: Sequence[Address]) -> dict[object, Json]:
        """By their ids. Queries are strictly limited, so each covers a project's year."""
        groups: dict[tuple[str, int | None], list[Address]] = defaultdict(list)
        for one in filter(_run_id, addresses):
            project = _uuid(one.project_id) or self._project_id
            groups[project, one.logged_at.year if one.logged_at else None].append(one)
        found: dict[object, Json] = {}
        for (project, _), group in groups.items():
            times = [one.logged_at for one in group if one.logged_at]
            end = max(times, default=datetime.now(UTC)) + LEEWAY
            start = min(times) - LEEWAY if times else end - LONGEST_SPAN
            ids = sorted(set(filter(None, map(_run_id, group))))
            found |= {
                run["id"]: run
                for run in self._runs(project, start, end, ids)
                if run.get("id") in ids
            }
        return found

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


def _run_id(address: Address) -> str | None:
    """A trace has the id of its root run."""
    return _uuid(address.span_id or address.trace_id)


def _uuid(text: str | None) -> str | None:
    try:
        return str(UUID(text or ""))
    except ValueError:
        return None
