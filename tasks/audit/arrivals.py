"""Whether traffic still arrives, and whole."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from statistics import median

import polars as pl

from switchgate.schemas.audit import Audit, Expectations
from switchgate.schemas.notice import Finding
from switchgate.schemas.readiness import Readiness
from switchgate.schemas.tables import now
from switchgate.schemas.wording import counted, moment
from switchgate.tasks.audit.shares import FEWEST
from switchgate.tasks.audit.stretches import DAY, Tonight
from switchgate.tasks.ingest.corpus.parts import misses_in

# An audit soon after another finds nothing new, though the traffic is as fresh as it can be.
STILL_FRESH = timedelta(hours=20)
OLD_AT_FIRST = timedelta(days=30)
QUIET_SHARE = 0.25
FEWEST_MALFORMED = 5
MALFORMED_SHARE = 0.05


def failed_sources(readiness: Readiness, ingest_fault: str | None) -> Iterator[Finding]:
    if ingest_fault:
        message = f"Nothing new was ingested. {ingest_fault}"
        yield Finding(code="ingest_failed", severity="blocking", message=message)
    for code in ("pull_failed", "rotated_unread"):
        if said := [notice.message for notice in readiness.warnings if notice.code == code]:
            yield Finding(code=code, severity="warning", message=" ".join(said))


def silence(tonight: Tonight) -> Iterator[Finding]:
    newest = tonight.records().select(pl.max("timestamp")).collect().item()
    last = f" The newest record in scope is from {moment(newest)}." if newest else ""
    if not tonight.previous and newest and now() - newest > OLD_AT_FIRST:
        message = f"The logs are old.{last} Check that [traffic] names those being written now."
        yield Finding(code="stale_traffic", severity="warning", message=message)
    if not (since := tonight.continued):
        return
    # Where the log has no times, a record is as old as its arrival.
    if abs(now() - (newest or since.stored_until)) < STILL_FRESH:
        return
    if not tonight.new_parts:
        message = f"No traffic has arrived since the last audit.{last} Check the logger."
        yield Finding(code="no_traffic", severity="warning", message=message)
    elif tonight.scoped.new.filter(_is_later(since.logged_until)).is_empty():
        records = counted(sum(part.rows for part in tonight.new_parts), "record")
        message = (
            f"{records} arrived, but none is both in scope and newer than the last audit's.{last} "
            "Check the export's dates and the filters under [traffic]."
        )
        yield Finding(code="stale_traffic", severity="warning", message=message)


def daily_volume(tonight: Tonight) -> float | None:
    """Of the new records. None where they cover too little time to tell."""
    new, since = tonight.scoped.new, tonight.continued
    if not since or not new.height:
        return None
    newest = new.select(pl.max("timestamp")).item()
    if not newest or not since.logged_until:
        # Without times, each ingest stands for a night.
        return new.height
    # Traffic that all but stopped leaves few times, so the wait between audits counts too.
    covered: timedelta = max(newest - since.logged_until, now() - since.stored_until)
    return new.height / max(1, covered / DAY) if covered >= DAY / 2 else None


def fallen_volume(tonight: Tonight) -> Iterator[Finding]:
    """A day like the quietest of late, such as a Sunday, is the traffic's own rhythm."""
    nights = tonight.scoped.before.group_by("night").len().sort("night")["len"].to_list()
    # The earliest may be only a part of a day.
    whole, daily = nights[:-1] or nights, daily_volume(tonight)
    if daily is None or not whole or (usual := median(whole)) < FEWEST:
        return
    if daily < QUIET_SHARE * usual and daily < min(whole) / 2:
        yield Finding(
            code="volume_dropped",
            severity="warning",
            message=f"The traffic in scope has fallen to {counted(round(daily), 'record')} a day, "
            f"from about {usual:,.0f}. Check the logger, its sampling and the filters under "
            "[traffic].",
            figures={"daily": daily, "before": usual},
        )


def _is_later(than: datetime | None) -> pl.Expr:
    return (pl.col("timestamp") > pl.lit(than)).fill_null(True) if than else pl.lit(True)


def unread_lines(readiness: Readiness, previous: Audit | None) -> Iterator[Finding]:
    earlier = previous.readiness if previous else None
    malformed = readiness.malformed - (earlier.malformed if earlier else 0)
    lines = readiness.lines - (earlier.lines if earlier else 0)
    if malformed >= max(FEWEST_MALFORMED, MALFORMED_SHARE * lines):
        example = readiness.malformed_lines[-1]
        yield Finding(
            code="malformed_lines",
            severity="warning",
            message=f"{malformed:,} of {counted(max(lines, malformed), 'new line')} could not be "
            f"read. One such line is {example.source}: {example.cause}.",
            figures={"malformed": malformed, "lines": lines},
        )


def expectations_of(tonight: Tonight, previous: Audit | None) -> Expectations:
    """Great Expectations saw each part at ingest. A night without any keeps the last results."""
    parts = tonight.new_parts
    if previous and not parts:
        return previous.expectations
    records, missed = sum(part.rows for part in parts), misses_in(tonight.corpus.home, parts)
    return Expectations(parts=len(parts), records=records, missed=missed)


def newly_missed(expectations: Expectations, previous: Audit | None) -> Iterator[Finding]:
    """A log that always misses one, such as one that never holds answers, is told of once."""
    known = {miss.expectation for miss in previous.expectations.missed} if previous else set()
    for miss in expectations.missed:
        if miss.expectation not in known:
            yield Finding(
                code="expectation_missed",
                severity="warning",
                message=f"{miss.unexpected:,} of {counted(miss.checked, 'new record')} "
                + miss.description,
                subject=miss.expectation,
                figures={"unexpected": miss.unexpected, "checked": miss.checked},
            )
