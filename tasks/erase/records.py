"""Which stored records an erasure is about."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate

import polars as pl

from switchgate.personal.marks import ID_FIELDS, tombstone, user_mark
from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.notice import Notice
from switchgate.schemas.source import LineCounts
from switchgate.schemas.wording import counted
from switchgate.store.corpus import Corpus
from switchgate.tasks.ingest.corpus.selection import selection_for
from switchgate.tasks.ingest.corpus.state import load_sources, logs_of
from switchgate.tasks.ingest.privacy import IN_REQUEST


@dataclass(frozen=True)
class Person:
    """By the ids of their calls, of their conversations, or their own."""

    calls: Sequence[str] = ()
    conversations: Sequence[str] = ()
    users: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not self.ids or not all(self.ids):
            raise InputError("Say whose records to erase: --id ID, --conversation ID or --user ID.")

    @property
    def ids(self) -> list[str]:
        return [*self.calls, *self.conversations, *self.users]

    def user_marks(self, monitor: Monitor) -> list[str]:
        return [user_mark(monitor.traffic.user_field, id_) for id_ in self.users]

    def tombstones(self, monitor: Monitor) -> Iterator[str]:
        yield from (tombstone("id", id_) for id_ in self.calls)
        yield from (tombstone("conversation", id_) for id_ in self.conversations)
        yield from self.user_marks(monitor)

    def is_named(self, monitor: Monitor) -> pl.Expr:
        return pl.any_horizontal(
            pl.col("key", *ID_FIELDS["id"]).is_in([*self.calls]),
            pl.col(*ID_FIELDS["conversation"]).is_in([*self.conversations]),
            pl.col("user").is_in(self.user_marks(monitor)),
        )


def keys_where(corpus: Corpus, condition: pl.Expr) -> set[str]:
    return set(corpus.scan().filter(condition).select("key").collect()["key"])


def keys_of(person: Person, corpus: Corpus, monitor: Monitor) -> tuple[set[str], list[Notice]]:
    """And what could not be searched."""
    keys = keys_where(corpus, person.is_named(monitor))
    if not person.users:
        return keys, []
    # Stored by release 0.1.0, under another user_field, or from a line that names no user.
    field = user_mark(monitor.traffic.user_field, "").rpartition(":")[0]
    is_unnamed = ~pl.col("user").str.starts_with(f"{field}:").fill_null(False)
    unnamed = keys_where(corpus, is_unnamed)
    marks = set(person.user_marks(monitor))
    for key, mark in (
        *_by_request(corpus, monitor, is_unnamed),
        *_by_log(corpus, monitor, unnamed),
    ):
        unnamed.discard(key)
        keys |= {key} if mark in marks else set()
    # Often only some calls of a conversation name its user.
    kin = _in_conversations_of(corpus, keys) & unnamed
    return keys | kin, list(_without_user(len(unnamed - kin), monitor))


def _by_request(corpus: Corpus, monitor: Monitor, among: pl.Expr) -> Iterator[tuple[str, str]]:
    """A request that was logged as it was sent is stored with its user's id."""
    field = monitor.traffic.user_field
    if field and not field.startswith("request."):
        return
    paths = [field.removeprefix("request.")] if field else IN_REQUEST
    steps = ("".join(f"[{step!r}]" for step in path.split(".")) for path in paths)
    id_ = pl.coalesce(pl.col("prompt").str.json_path_match(f"$.settings{one}") for one in steps)
    named = corpus.scan().filter(among).select("key", id_.str.strip_chars()).drop_nulls()
    for key, user in named.collect(engine="streaming").iter_rows():
        yield key, user_mark(field, user)


def _by_log(corpus: Corpus, monitor: Monitor, keys: set[str]) -> Iterator[tuple[str, str]]:
    """The logs that are still there tell the rest, so user_field needs no reingest."""
    of_keys = corpus.scan().filter(pl.col("key").is_in(keys)).select(pl.col("source_id").unique())
    ids = set(of_keys.collect()["source_id"])
    sources = [one for one in load_sources(corpus.home, monitor.name) if one.id in ids]
    lineages = {one.name: one.lineage for one in sources if not one.replaced}
    reader = selection_for(monitor).reader
    # The records of a log that cannot be read stay unknown, and are counted as such.
    with suppress(InputError):
        logs = logs_of(corpus.home, monitor, missing_ok=True).logs if lineages else []
        for log in (log for log in logs if log.name in lineages):
            for call in reader.calls(log, LineCounts(), lineages[log.name], Counter()):
                if call.user and call.key in keys:
                    yield call.key, call.user


def _in_conversations_of(corpus: Corpus, keys: set[str]) -> set[str]:
    records = corpus.scan().select("key", within=pl.coalesce(*ID_FIELDS["conversation"]))
    theirs = records.filter(pl.col("key").is_in(keys)).select("within")
    return set(records.join(theirs, "within", "semi").collect()["key"])


def _without_user(count: int, monitor: Monitor) -> Iterator[Notice]:
    if count:
        field = monitor.traffic.user_field
        cause = f'no user at "{field}"' if field else "no user in the request"
        yield Notice(
            code="user_unknown",
            message=f"For {counted(count, 'record')} the user is not known: the log has {cause}, "
            "or it was deleted before user_field was set. Any that are this person's are still "
            "stored. Check user_field under [traffic], or erase them by --conversation or --id.",
        )


def rest_of_conversations(corpus: Corpus, keys: set[str]) -> Iterator[Notice]:
    if count := len(_in_conversations_of(corpus, keys) - keys):
        yield Notice(
            code="same_conversation",
            message=f"The same conversations have {counted(count, 'other record')}, whose history "
            "may repeat the erased text. To erase those too, give --conversation.",
        )


def undated_before(corpus: Corpus, oldest: datetime) -> pl.Expr:
    """A record without a time is at least as old as the part that holds it."""
    ends = accumulate(part.rows for part in corpus.parts)
    in_old_parts = [
        pl.col("row").is_between(end - part.rows, end, "left")
        for part, end in zip(corpus.parts, ends, strict=True)
        if part.created_at < oldest
    ]
    return pl.col("timestamp").is_null() & pl.any_horizontal(False, *in_old_parts)
