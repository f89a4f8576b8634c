"""Langfuse: generations are read, and outcomes become scores."""

import json
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from switchgate.platforms.api import Page, PlatformApi, PlatformFailure, Rejected, field_of, moment
from switchgate.schemas.base import Json
from switchgate.schemas.platform import Langfuse
from switchgate.schemas.wording import printable
from switchgate.schemas.writeback import Address, PlatformScore, UserScore

ROOT = "/api/public"
# Without these, version 2 gives no input and no output.
CALL_FIELDS = "core,basic,io,model,usage,metadata"
WHERE_FIELDS = "core,basic"
V1_PAGE_SIZE = 100
# How a server says that it lacks a version of a route. Older ones say 501.
NO_SUCH_ROUTE = (404, 501)
# Each with its name for the filter by id.
NEWER_SCORE_ROUTES = (("v3/scores", "id"), ("v2/scores", "scoreIds"))

# Langfuse cuts each metadata value at this length, with no mark, unless the request names it.
CUT_AT = 200
READ_FROM = ("attributes", "tools", "response_format", "text_format")
# Servers refuse much longer addresses.
LONGEST_LIST = 6000

# A trace, and one of its observations or else the whole of it.
Place = tuple[str, str | None]


class LangfuseClient:
    def __init__(self, platform: Langfuse, api: PlatformApi) -> None:
        self._platform, self._api = platform, api
        self._metadata = _WholeMetadata()
        # Unknown until the first page. Self-hosted servers may have version 1 alone.
        self._has_v2: bool | None = None
        self._takes_lists = self._takes_filters = True
        if platform.project:
            self._check_project(platform.project)

    def _check_project(self, wanted: str) -> None:
        projects = self._api.objects(self._api.get(f"{ROOT}/projects"), "data")
        if not any(wanted in (each.get("name"), each.get("id")) for each in projects):
            names = printable(", ".join(str(each.get("name")) for each in projects))
            raise PlatformFailure(
                f'The keys in {self._platform.secret_key_env} are for the project "{names}", '
                f'not "{wanted}". Use its keys, or change project under {self._platform.table}.'
            )

    def calls(self, start: datetime, end: datetime) -> Iterator[Json]:
        times = {"fromStartTime": moment(start), "toStartTime": moment(end)}
        return self._api.paged(partial(self._page, CALL_FIELDS, {"type": "GENERATION"} | times))

    def _page(self, fields: str, query: Json, after: Any) -> Page:
        if self._has_v2 is not False:
            try:
                page = self._page_v2(query | {"fields": fields, "cursor": after})
            except Rejected as rejected:
                if self._has_v2 or rejected.status not in NO_SUCH_ROUTE:
                    raise
                self._has_v2 = False
            else:
                self._has_v2 = True
                return page
        return self._numbered_page("observations", query, after or 0)

    def _page_v2(self, query: Json) -> Page:
        while True:
            body = self._api.get(
                f"{ROOT}/v2/observations",
                limit=self._api.page_size,
                expandMetadata=self._metadata.names(),
                **query,
            )
            entries = self._api.objects(body, "data")
            if not self._metadata.needs_more(entries):
                return entries, field_of(field_of(body, "meta"), "cursor")

    def _numbered_page(self, route: str, query: Json, read: int) -> Page:
        """Its cursor is the count of entries read, which holds when the pages become smaller."""
        limit = min(self._api.page_size, V1_PAGE_SIZE)
        number, seen = divmod(read, limit)
        body = self._api.get(f"{ROOT}/{route}", page=number + 1, limit=limit, **query)
        pages = field_of(field_of(body, "meta"), "totalPages")
        if not isinstance(pages, int):
            raise self._api.foreign()
        after = (number + 1) * limit if number + 1 < pages else None
        return self._api.objects(body, "data")[seen:], after

    def scores(self, name: str, start: datetime, span_ids: Sequence[str]) -> Iterator[UserScore]:
        query = {"name": name, "fromTimestamp": moment(start)}
        try:
            found = [*self._api.paged(partial(self._scores_v3, query))]
        except Rejected as rejected:
            if rejected.status not in NO_SUCH_ROUTE:
                raise
            found = [*self._api.paged(partial(self._scores_v2, query))]
        for one in found:
            about = field_of(one.get("subject"), "id") or one.get("observationId")
            # Version 2 gives a category as stringValue, beside a number that may mean nothing.
            value = one.get("stringValue") or one.get("value")
            yield UserScore(str(about or one.get("traceId")), value, str(one.get("timestamp")))

    def _scores_v3(self, query: Json, cursor: str | None) -> Page:
        page = {"limit": min(self._api.page_size, V1_PAGE_SIZE), "cursor": cursor}
        body = self._api.get(f"{ROOT}/v3/scores", fields="subject", **query, **page)
        return self._api.objects(body, "data"), field_of(field_of(body, "meta"), "cursor")

    def _scores_v2(self, query: Json, read: int | None) -> Page:
        return self._numbered_page("v2/scores", query, read or 0)

    def write(self, scores: Sequence[PlatformScore], in_doubt: Collection[str]) -> Iterator[str]:
        """Langfuse keys a score by its id and the day of writing, so a repeat could double it."""
        # It also takes scores of traces that it has never seen.
        environments = self._environments([score.address for score in scores])
        known = [score for score in scores if _place(score.address) in environments]
        there = self._stored([score.id for score in known if score.id in in_doubt])
        yield from there
        new = [score for score in known if score.id not in there]
        yield from self._create([_body(one, environments[_place(one.address)]) for one in new])

    def _environments(self, addresses: Sequence[Address]) -> dict[Place, str | None]:
        """Of each observation that it has of these, and of each trace."""
        found: dict[Place, str | None] = {}
        for each in self._observations(addresses):
            for span_id in (None, str(each.get("id"))):
                found.setdefault((str(each.get("traceId")), span_id), each.get("environment"))
        return found

    def _observations(self, addresses: Sequence[Address]) -> Iterator[Json]:
        """All in one query, as the cloud may allow 30 requests a minute. Else trace by trace."""
        if self._has_v2 is not False and self._takes_filters:
            query = {"fields": WHERE_FIELDS, "filter": _filter_for(addresses)}
            try:
                yield from self._api.paged(lambda after: self._page_v2(query | {"cursor": after}))
                return
            except Rejected as rejected:
                if rejected.status not in (*NO_SUCH_ROUTE, 400, 422):
                    raise
                self._takes_filters = False
        for trace_id in sorted({one.trace_id for one in addresses}):
            yield from self._api.paged(partial(self._page, WHERE_FIELDS, {"traceId": trace_id}))

    def _stored(self, ids: list[str]) -> set[str]:
        scores = self._api.objects(self._scores_with_ids(",".join(ids)), "data") if ids else []
        return {str(each.get("id")) for each in scores}.intersection(ids)

    def _scores_with_ids(self, ids: str) -> Any:
        for route, name in NEWER_SCORE_ROUTES:
            try:
                return self._api.get(f"{ROOT}/{route}", **{name: ids})
            except Rejected as rejected:
                if rejected.status not in NO_SUCH_ROUTE:
                    raise
        return self._api.get(f"{ROOT}/scores", scoreIds=ids)

    def _create(self, scores: list[Json]) -> Iterator[str]:
        is_sent = bool(scores) and self._takes_lists and self._sent_in_a_list(scores)
        for score in scores:
            if not is_sent:
                if not field_of(self._api.post(f"{ROOT}/scores", score), "id"):
                    raise self._api.foreign()
                self._takes_lists = False
            yield score["id"]

    def _sent_in_a_list(self, scores: list[Json]) -> bool:
        """The current API takes a list of scores. Older servers refuse one, and take an object."""
        try:
            body = self._api.post_all(f"{ROOT}/scores", scores)
        except Rejected as rejected:
            if rejected.status != 400:
                raise
            return False
        # A refusal of part of a list comes as 207, which counts as a success.
        if field_of(body, "rejected"):
            raise PlatformFailure(f"{self._platform.url} refused a score. Try again later.")
        if field_of(body, "message") != "Accepted" and not field_of(body, "accepted"):
            raise self._api.foreign()
        return True


def _place(address: Address) -> Place:
    return address.trace_id, address.span_id


def _filter_for(addresses: Sequence[Address]) -> str:
    columns = {"traceId": {one.trace_id for one in addresses}}
    if all(one.span_id for one in addresses):
        columns["id"] = {str(one.span_id) for one in addresses}
    any_of = {"type": "stringOptions", "operator": "any of"}
    conditions = [any_of | {"column": name, "value": sorted(ids)} for name, ids in columns.items()]
    return json.dumps(conditions, separators=(",", ":"))


def _body(score: PlatformScore, environment: str | None) -> Json:
    return {
        "id": score.id,
        "traceId": score.address.trace_id,
        "observationId": score.address.span_id,
        "name": score.name,
        "dataType": "CATEGORICAL",
        "value": score.outcome,
        "comment": score.comment,
        "metadata": score.metadata,
        # Langfuse shows one environment at a time.
        "environment": environment,
    }


class _WholeMetadata:
    """The names of the metadata values that must be asked for whole.

    Tools, schemas and system prompts often stand there, under names that only the traffic tells.
    """

    def __init__(self) -> None:
        self._names: list[str] = []

    def names(self) -> str | None:
        return ",".join(self._names) or None

    def needs_more(self, observations: list[Json]) -> bool:
        """Whether to ask for the page again. A value that cannot be asked for is marked as cut."""
        asked = len(self._names)
        for metadata, name in _cut_values(observations):
            if name in self._names:
                continue
            if "," not in name and len(f"{self.names()},{name}") <= LONGEST_LIST:
                self._names.append(name)
            else:
                metadata[name] += "...[truncated]"
        return len(self._names) > asked


def _cut_values(observations: list[Json]) -> Iterator[tuple[Json, str]]:
    for observation in observations:
        metadata = observation.get("metadata")
        if isinstance(metadata, dict):
            for name, value in metadata.items():
                if name.startswith(READ_FROM) and isinstance(value, str) and len(value) == CUT_AT:
                    yield metadata, name
