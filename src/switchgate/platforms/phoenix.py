"""Phoenix: spans are read, and outcomes become annotations."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from functools import partial
from urllib.parse import quote

from switchgate.platforms.api import Page, PlatformApi, Rejected, field_of, moment
from switchgate.schemas.base import Json
from switchgate.schemas.platform import Phoenix
from switchgate.schemas.writeback import PlatformScore, UserScore

# A model span that follows other conventions than OpenInference may have no kind.
SPAN_KINDS = ["LLM", "UNKNOWN"]
# Their ids stand in the address, and servers refuse a much longer one.
SPANS_ASKED = 200


class PhoenixClient:
    def __init__(self, platform: Phoenix, api: PlatformApi) -> None:
        self._platform, self._api = platform, api

    def calls(self, start: datetime, end: datetime) -> Iterator[Json]:
        def page_after(cursor: str | None) -> Page:
            body = self._api.get(
                f"/v1/projects/{quote(self._platform.project, safe='')}/spans",
                start_time=moment(start),
                end_time=moment(end),
                span_kind=SPAN_KINDS,
                limit=self._api.page_size,
                cursor=cursor,
            )
            return self._api.objects(body, "data"), field_of(body, "next_cursor")

        return self._api.paged(page_after)

    def scores(self, name: str, start: datetime, span_ids: Sequence[str]) -> Iterator[UserScore]:
        """Phoenix lists annotations only by their spans."""
        path = f"/v1/projects/{quote(self._platform.project, safe='')}/span_annotations"

        def page_after(ids: Sequence[str], cursor: str | None) -> Page:
            query = {"include_annotation_names": name, "limit": self._api.page_size}
            try:
                body = self._api.get(path, span_ids=ids, cursor=cursor, **query)
            except Rejected as rejected:
                # It says so where it knows none of the spans.
                if rejected.status == 404 and "span" in rejected.said.lower():
                    return [], None
                raise
            return self._api.objects(body, "data"), field_of(body, "next_cursor")

        for at in range(0, len(span_ids), SPANS_ASKED):
            for one in self._api.paged(partial(page_after, span_ids[at : at + SPANS_ASKED])):
                score, label = (field_of(one.get("result"), key) for key in ("score", "label"))
                value = label if score is None else score
                yield UserScore(str(one.get("span_id")), value, str(one.get("updated_at")))

    def write(self, scores: Sequence[PlatformScore], in_doubt: Collection[str]) -> Iterator[str]:
        """Phoenix updates an annotation of the same name and identifier, so a repeat is safe."""
        return (score.id for score in scores if self._annotated(score))

    def _annotated(self, score: PlatformScore) -> bool:
        kind = "span" if score.address.span_id else "trace"
        annotation = {
            f"{kind}_id": score.address.span_id or score.address.trace_id,
            "name": score.name,
            "identifier": score.id,
            "annotator_kind": "LLM" if score.by_judges else "CODE",
            "result": {"label": score.outcome, "score": score.number, "explanation": score.comment},
            "metadata": score.metadata,
        }
        try:
            # Without sync, an annotation of an unknown span is taken and then dropped in silence.
            body = self._api.post(f"/v1/{kind}_annotations?sync=true", {"data": [annotation]})
        except Rejected as rejected:
            # A wrong url gives 404 too, but names no id.
            if rejected.status == 404 and str(annotation[f"{kind}_id"]) in rejected.said:
                return False
            raise
        return bool(self._api.objects(body, "data"))
