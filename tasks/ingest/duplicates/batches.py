"""Joins the requests and the replies of batches, which lie in separate files and in any order."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from switchgate.schemas.corpus import Record
from switchgate.tasks.ingest.records.making import absorb

# Marks a half that is stored alone, and gives way if its other half arrives.
UNPAIRED = "unpaired"
AMBIGUOUS = "ambiguous_batch_id"
_SIDE_WORDS = re.compile(
    r"(?i)(in|out)puts?|requests?|responses?|results?|errors?|\bin\b|\bout\b|\W"
)


class Batches:
    def __init__(self) -> None:
        # The custom ids of stored requests, whose files may be gone.
        self.stored_ids: set[str] = set()
        # The keys of the halves that were joined.
        self.joined: set[str] = set()

    def join(self, records: Iterable[Record]) -> Iterator[Record]:
        """Every record given, with `merged` set on replies that belong to a request."""
        by_id: defaultdict[str, list[Record]] = defaultdict(list)
        for record in records:
            if record.batch_id:
                by_id[record.batch_id].append(record)
            else:
                yield record
        for halves in by_id.values():
            self._join_halves(halves)
            yield from halves

    def _join_halves(self, halves: list[Record]) -> None:
        """These share a custom_id, which is unique within one batch at best."""
        requests, replies = _sides(halves)
        for batch in [halves] if max(len(requests), len(replies)) == 1 else _by_batch(halves):
            match _sides(batch):
                case [request], [reply]:
                    absorb(request, [reply])
                    self.joined |= {request.key, reply.key}
                case [_, _, *_] as repeated, _:
                    _flag(repeated, AMBIGUOUS)
        left = [half for half in halves if half.key not in self.joined]
        _flag(left, UNPAIRED)
        for reply in (half for half in halves if not _is_request(half)):
            reply.merged |= bool(requests) or reply.batch_id in self.stored_ids
        if not all(map(_is_request, left)):
            _flag(filter(_is_request, left), AMBIGUOUS)


def _flag(halves: Iterable[Record], flag: str) -> None:
    for half in halves:
        half.flags.add(flag)


def _is_request(half: Record) -> bool:
    return bool(half.request.messages or half.request.reasons)


def _sides(halves: list[Record]) -> tuple[list[Record], list[Record]]:
    """The requests and the replies, without those that a copied file repeats."""
    distinct = {half.key: half for half in reversed(halves)}.values()
    return [h for h in distinct if _is_request(h)], [h for h in distinct if not _is_request(h)]


def _by_batch(halves: list[Record]) -> Iterable[list[Record]]:
    """Files belong together when their paths differ only in words such as input and output."""
    batches = defaultdict(list)
    for half in halves:
        batches[_SIDE_WORDS.sub("", half.source.removesuffix(".gz").replace("_", " "))].append(half)
    return batches.values()
