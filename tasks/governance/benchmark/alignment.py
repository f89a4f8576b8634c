"""A benchmark against today's traffic: does it still hold what production is asked?"""

from collections.abc import Iterator, Mapping
from datetime import timedelta

import polars as pl

from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.benchmark import Alignment, AlignmentCheck, Version
from switchgate.schemas.governance.state import BenchmarkState, Governance
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.notice import Finding, warning
from switchgate.schemas.policy import Policy, reaches
from switchgate.schemas.tables import now
from switchgate.schemas.wording import counted, day, percent
from switchgate.store.corpus import Corpus
from switchgate.store.home import Home
from switchgate.store.scope import in_scope
from switchgate.tasks.classify.categories import classify_corpus
from switchgate.tasks.governance.benchmark.versions import find_version
from switchgate.tasks.governance.journal import Journal

# How many records each category has.
Traffic = Mapping[str, int]


def recent_records(corpus: Corpus, monitor: Monitor) -> pl.LazyFrame:
    """Today's traffic. In a whole corpus, a year of old records would hide a new category.

    The days count back from the newest record, so that a log that has stopped is still measured.
    """
    logged = pl.col("timestamp")
    newest = logged.filter(logged <= now()).max()
    since = newest - timedelta(days=monitor.policy.traffic_days)
    return in_scope(corpus, monitor).filter((logged >= since).fill_null(True))


def todays_traffic(home: Home, monitor: Monitor) -> Traffic:
    """Replayable or not: a benchmark is as blind to what cannot be replayed."""
    records = recent_records(classify_corpus(home, monitor), monitor)
    return dict(records.group_by("category").len().collect().iter_rows())


def alignment_of(version: Version, traffic: Traffic, policy: Policy) -> list[Alignment]:
    """The largest category of the traffic first."""
    whole = sum(traffic.values())
    rows = [
        _alignment(category, traffic.get(category, 0) / whole, version, policy)
        for category in sorted({*traffic, *version.categories} if whole else ())
    ]
    return sorted(rows, key=lambda row: -row.traffic_share)


def _alignment(category: str, traffic_share: float, version: Version, policy: Policy) -> Alignment:
    examples = version.categories.get(category, 0)
    share = examples / version.size
    is_large = not reaches(policy.gap_traffic_share, traffic_share)
    return Alignment(
        category=category,
        traffic_share=traffic_share,
        benchmark_share=share,
        examples=examples,
        blocking=is_large and not reaches(share, policy.gap_benchmark_share),
    )


def gaps_of(version: Version, traffic: Traffic, policy: Policy) -> list[Alignment]:
    return [row for row in alignment_of(version, traffic, policy) if row.blocking]


def alignment_check(version: Version, traffic: Traffic, policy: Policy, by: str) -> AlignmentCheck:
    return AlignmentCheck(
        by=by,
        benchmark=version.benchmark,
        version=version.version,
        records=sum(traffic.values()),
        gaps=gaps_of(version, traffic, policy),
    )


def record_alignment(journal: Journal, monitor: Monitor, label: str, by: str) -> Journal:
    version, traffic = find_version(journal, label), todays_traffic(journal.home, monitor)
    require_traffic(traffic, monitor)
    return journal.add(alignment_check(version, traffic, monitor.policy, by))


def require_traffic(traffic: Traffic, monitor: Monitor) -> None:
    if not traffic:
        ingest = monitor.command("ingest")
        raise InputError(f"{monitor.name} has no traffic in scope. Store some with {ingest}.")


def gap_in_words(gap: Alignment, version: Version) -> str:
    return (
        f'"{gap.category}" is {percent(gap.traffic_share)} of today\'s traffic but '
        f"{percent(gap.benchmark_share)} of the benchmark {version.label} ({gap.examples:,} of "
        f"{version.size:,} examples)."
    )


def alignment_findings(
    one: BenchmarkState, state: Governance, monitor: Monitor
) -> Iterator[Finding]:
    for gap in one.gaps:
        yield Finding(
            code="benchmark_gap",
            severity="blocking",
            subject=f"{one.name}: {gap.category}",
            message=f"{gap_in_words(gap, one.current)} It may not back a decision until you run "
            f"{monitor.command('benchmark top-up', one.name)}.",
            figures=gap.model_dump(exclude={"blocking"}),
        )
    if state.at >= one.alignment_due:
        yield warning(
            "alignment_due",
            one.name,
            f"The alignment check of the benchmark {one.name} has been due since "
            f"{day(one.alignment_due)}. Run {monitor.command('benchmark align', one.name)}.",
        )


def older_gaps(one: BenchmarkState) -> list[Finding]:
    """They come without a cure, as only the newest version can be topped up."""
    return [
        Finding(code="benchmark_gap", severity="blocking", message=gap_in_words(gap, one.current))
        for gap in one.gaps
    ]


def retention_findings(one: BenchmarkState, _: Governance, monitor: Monitor) -> Iterator[Finding]:
    for version in one.versions if monitor.zero_retention else []:
        if version.answers and version.version not in one.purged:
            yield warning(
                "benchmark_keeps_answers",
                version.label,
                f"The benchmark {version.label} was made before zero retention, and keeps "
                f"{counted(version.answers, 'answer')}. Delete its text with "
                f"{monitor.command('benchmark purge', version.label)}.",
            )
