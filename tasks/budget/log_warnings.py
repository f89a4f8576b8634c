"""Faults of the logs that bear on a verdict. A Run ingests by itself, so they may be news."""

from collections.abc import Iterator

import polars as pl

from switchgate.schemas.notice import Notice
from switchgate.schemas.sample import BLIND_SPOT_TRAFFIC, FEWEST_RECENT
from switchgate.schemas.wording import counted, percent
from switchgate.store.scope import template_versions
from switchgate.tasks.budget.proposal import Proposal
from switchgate.tasks.ingest.corpus.state import load_sources
from switchgate.tasks.ingest.pulls import pull_failures
from switchgate.tasks.ingest.readiness import WARNINGS, malformed_lines

# Under each of these, a replay may not be the request that production answered.
UNFAITHFUL = ("silent_loss", "tool_schema_missing", "bare_text")
DIMENSIONS = {"category": "category", "model": "model", "system_prompt_id": "system prompt"}


def unread_lines(proposal: Proposal) -> Iterator[Notice]:
    sources = load_sources(proposal.home, proposal.monitor.name)
    if examples := malformed_lines(sources):
        count, first = sum(source.tally.malformed for source in sources), examples[0]
        yield Notice(
            code="malformed_lines",
            message=f"{counted(count, 'line')} of the logs could not be read, and took no part. "
            f"The first is {first.source}: {first.cause}.",
        )


def partial_requests(proposal: Proposal) -> Iterator[Notice]:
    flagged = proposal.records["flags"].drop_nulls().str.split(",")
    for flag in UNFAITHFUL:
        if count := int(flagged.list.contains(flag).sum()):
            message = f"The scope holds {counted(count, 'record')} {WARNINGS[flag]}"
            yield Notice(code=flag, message=message)


def failed_pulls(proposal: Proposal) -> Iterator[Notice]:
    yield from pull_failures(proposal.home, proposal.monitor)


def dated_sample(proposal: Proposal) -> Iterator[Notice]:
    """A long history drowns what production does now, and the sample follows the history."""
    records = proposal.records
    times = records["timestamp"].drop_nulls()
    if times.len() <= FEWEST_RECENT:
        return
    time = pl.col("timestamp")
    edge = pl.min_horizontal(time.max() - pl.duration(days=1), time.top_k(FEWEST_RECENT).min())
    versions = template_versions(proposal.corpus, proposal.monitor.traffic)
    recent = records.select("timestamp", *DIMENSIONS).filter(time >= edge)
    for column, what in DIMENSIONS.items():
        shares = recent[column].drop_nulls().value_counts(sort=True, normalize=True)
        for id_, share in shares.filter(pl.col("proportion") > BLIND_SPOT_TRAFFIC).rows():
            overall = (records[column] == id_).sum() / records.height
            if overall < share / 3 and id_ not in versions:
                yield Notice(
                    code="dated_sample",
                    message=f'The {what} "{id_}" is in {percent(share)} of the newest traffic but '
                    f"{percent(overall)} of the scope, which the sample follows. To decide on "
                    "today's traffic, set since or window under [traffic].",
                )
