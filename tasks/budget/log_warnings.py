"""Faults of the logs that bear on a verdict. A Run ingests by itself, so they may be news."""

from collections.abc import Iterator

import polars as pl

from switchgate.schemas.notice import Notice
from switchgate.schemas.wording import counted
from switchgate.tasks.budget.proposal import Proposal
from switchgate.tasks.ingest.pulling import pull_failures
from switchgate.tasks.ingest.readiness import WARNINGS, malformed_lines
from switchgate.tasks.ingest.state import load_sources

# Under each of these, a replay may not be the request that production answered.
UNFAITHFUL = ("silent_loss", "tool_schema_missing", "bare_text")


def unread_lines(proposal: Proposal) -> Iterator[Notice]:
    sources = load_sources(proposal.home, proposal.monitor.name)
    if examples := malformed_lines(sources):
        count, first = sum(source.tally.malformed for source in sources), examples[0]
        yield Notice(
            code="malformed_lines",
            message=f"{counted(count, 'line')} of the logs could not be read, and took no part. "
            f"The first is {first.source}: {first.cause}",
        )


def partial_requests(proposal: Proposal) -> Iterator[Notice]:
    flags = pl.col("flags").str.split(",")
    for flag in UNFAITHFUL:
        if count := proposal.records.filter(flags.list.contains(flag)).height:
            message = f"The scope holds {counted(count, 'record')} {WARNINGS[flag]}"
            yield Notice(code=flag, message=message)


def failed_pulls(proposal: Proposal) -> Iterator[Notice]:
    yield from pull_failures(proposal.home, proposal.monitor)
