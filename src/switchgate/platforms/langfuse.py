"""Langfuse: generations are read, and outcomes become scores."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import Any

from switchgate.platforms.api import Page, PlatformApi, PlatformFailure, Rejected, field_of, moment
from switchgate.schemas.base import Json
from switchgate.schemas.platform import Langfuse
from switchgate.schemas.wording import printable
from switchgate.schemas.writeback import Address, PlatformScore

ROOT = "/api/public"
# Without these, version 2 gives no input and no output.
CALL_FIELDS = "core,basic,io,model,usage,metadata"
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


class LangfuseClient:
    def __init__(self, platform: Langfuse, api: PlatformApi) -> None:
        self._platform, self._api = platform, api
        self._metadata = _WholeMetadata()
        # Unknown until the first page. Self-hosted servers may have version 1 alone.
        self._has_v2: bool | None = None
        self._takes_lists = True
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
        return self._page_v1(query, after or 1)

    def _page_v2(self, query: Json) -> Page:
        while True:
            body = self._api.get(
                f"{ROOT}/v2/observations",
                limit=self._platform.page_size,
                expandMetadata=self._metadata.names(),
                **query,
            )
            entries = self._api.objects(body, "data")
            if not self._metadata.needs_more(entries):
                return entries, field_of(field_of(body, "meta"), "cursor")

    def _page_v1(self, query: Json, number: int) -> Page:
        limit = min(self._platform.page_size, V1_PAGE_SIZE)
        body = self._api.get(f"{ROOT}/observations", page=number, limit=limit, **query)
        pages = field_of(field_of(body, "meta"), "totalPages")
        if not isinstance(pages, int):
            raise self._api.foreign()
        return self._api.objects(body, "data"), number + 1 if number < pages else None

    def write(self, score: PlatformScore, *, maybe_sent: bool) -> bool:
        """Langfuse keys a score by its id and the day of writing, so a repeat could double it."""
        # It also takes scores of traces that it has never seen.
        observation = self._observation(score.address)
        if observation and not (maybe_sent and self._has(score)):
            self._create(score, observation.get("environment"))
        return bool(observation)

    def _observation(self, address: Address) -> Json | None:
        trace = self._api.paged(partial(self._page, "core,basic", {"traceId": address.trace_id}))
        return next((each for each in trace if address.span_id in (None, each.get("id"))), None)

    def _has(self, score: PlatformScore) -> bool:
        scores = self._api.objects(self._scores_with_id(score.id), "data")
        return any(each.get("id") == score.id for each in scores)

    def _scores_with_id(self, id_: str) -> Any:
        for route, name in NEWER_SCORE_ROUTES:
            try:
                return self._api.get(f"{ROOT}/{route}", **{name: id_})
            except Rejected as rejected:
                if rejected.status not in NO_SUCH_ROUTE:
                    raise
        return self._api.get(f"{ROOT}/scores", scoreIds=id_)

    def _create(self, score: PlatformScore, environment: str | None) -> None:
        created = {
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
        if not (self._takes_lists and self._sent_in_a_list(created)):
            if not field_of(self._api.post(f"{ROOT}/scores", created), "id"):
                raise self._api.foreign()
            self._takes_lists = False

    def _sent_in_a_list(self, score: Json) -> bool:
        """The current API takes a list of scores. Older servers refuse one, and take an object."""
        try:
            body = self._api.post_all(f"{ROOT}/scores", [score])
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
