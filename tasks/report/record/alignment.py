"""The section on each benchmark against today's traffic."""

from collections.abc import Iterator, Sequence

from switchgate.schemas.governance.state import BenchmarkState, Governance
from switchgate.schemas.wording import counted, day, percent
from switchgate.tasks.report.record.sections import (
    Block,
    Cell,
    Section,
    signed,
    state,
    tables,
)
from switchgate.tasks.report.record.words import Words

NO_BENCHMARK = "There is no benchmark. Make one with `switchgate benchmark draw` or `import`."
# In a table of alignment, the categories past these are summed in one row unless they block.
CATEGORIES_SHOWN = 15


def alignment_section(governed: Governance, words: Words) -> Section:
    benchmarks = governed.benchmarks
    return Section(
        id="alignment",
        title="Benchmark alignment",
        purpose="Does the test set still resemble production?",
        summary=[alignment_in_brief(one) for one in benchmarks],
        missing=[] if benchmarks else [NO_BENCHMARK],
        findings=governed.findings["alignment"],
        blocks=[alignment_block(one, words) for one in benchmarks],
    )


def alignment_in_brief(one: BenchmarkState) -> str:
    found = counted(len(one.gaps), "blocking gap") if one.gaps else "no blocking gap"
    found = found if one.alignment else "no traffic to compare with"
    return f"{one.current.label} has {counted(one.current.size, 'example')} and {found}."


def alignment_block(one: BenchmarkState, words: Words) -> Block:
    version, checked = one.current, one.last_alignment
    rubric = version.rubric
    last = f"Last on {signed(checked)}" if checked else "None yet"
    facts = [
        *words.description(version),
        ("Rubric", f"{', '.join(rubric.dimensions)}; {rubric.scale}; agreement {rubric.agreement}"),
        ("Alignment check", f"{last}. Due on {day(one.alignment_due)}."),
    ]
    versions = [
        (
            Cell(each.label, "purged" * (each.version in one.purged)),
            each.origin,
            each.size,
            signed(each),
        )
        for each in one.versions
    ]
    shares = ["Category", ">Production", ">Benchmark", ">Examples", "State"]
    return Block(
        version.label,
        facts,
        tables(
            ("Against today's traffic", shares, _shares(one)),
            ("Versions", ["Version", "Origin", ">Examples", "Made"], versions),
        ),
    )


def _shares(one: BenchmarkState) -> Iterator[Sequence[object]]:
    rest = [row for row in one.alignment[CATEGORIES_SHOWN:] if not row.blocking]
    for row in [row for row in one.alignment if row not in rest]:
        shares = percent(row.traffic_share), percent(row.benchmark_share)
        yield row.category, *shares, row.examples, state("blocked" if row.blocking else "covered")
    if rest:
        sums = sum(row.traffic_share for row in rest), sum(row.benchmark_share for row in rest)
        examples = sum(row.examples for row in rest)
        yield f"({len(rest):,} more)", *map(percent, sums), examples, state("covered")
