"""The three sections on benchmarks: alignment, label drift and staleness."""

from collections.abc import Iterator, Sequence

from switchgate.schemas.governance.benchmark import (
    OVERALL,
    Drift,
    DriftCheck,
    Mean,
    Qualification,
    Version,
)
from switchgate.schemas.governance.state import BenchmarkState, Governance
from switchgate.schemas.wording import counted, day, percent
from switchgate.tasks.governance.record.layout import (
    Block,
    Cell,
    Section,
    Table,
    Words,
    rate,
    signed,
    state,
    tables,
)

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


def _text_lost(one: BenchmarkState, version: int) -> str:
    erased = f"{one.erased[version]:,} erased" if version in one.erased else ""
    return "purged" if version in one.purged else erased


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
            Cell(each.label, _text_lost(one, each.version)),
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


def drift_section(governed: Governance, words: Words) -> Section:
    benchmarks = governed.benchmarks
    unscored = [
        f"Nobody has scored {one.name}. Write its sheet with `switchgate benchmark sheet`."
        for one in benchmarks
        if not one.scores and not one.drift_checks
    ]
    return Section(
        id="drift",
        title="Label drift",
        purpose="Have the people who score it got used to the model's faults?",
        summary=[_drift_in_brief(one.drift_checks[-1]) for one in benchmarks if one.drift_checks],
        missing=unscored if benchmarks else ["There is no benchmark, so no labels are checked."],
        findings=governed.findings["drift"],
        blocks=[drift_block(one, words) for one in benchmarks],
    )


def _drift_in_brief(check: DriftCheck) -> str:
    found = check.found
    drifted = f"drift in {', '.join(found.drifted) or 'the scores overall'}"
    return (
        f"On {day(check.at)}, a fresh annotator agreed with {percent(found.overall)} of the scores "
        f"of {check.label}: {drifted if found.signal else 'no drift'}."
    )


def drift_block(one: BenchmarkState, words: Words) -> Block:
    facts = [("Rubric", _qualification(one.qualification))]
    facts += [("Next check", f"Due on {day(one.drift_due)}.")] if one.drift_due else []
    facts += [
        ("Re-anchored", f"{', '.join(act.dimensions)}, on {signed(act)}. {words.note(act)}")
        for act in one.reanchorings
    ]
    checks = [
        (
            Cell(signed(check), "" if check.as_drawn else "not on the drawn sheet"),
            Cell(check.label, check.cycle or ""),
            check.found.fresh,
            rate(check.found.overall_interval),
            state("drifted" if check.found.signal else "steady"),
        )
        for check in one.drift_checks
    ]
    latest = agreement_table(one.drift_checks[-1].found) if one.drift_checks else []
    anchors = words.dimensions(one.current).items()
    return Block(
        one.name,
        facts,
        tables(("Checks", ["Checked", "Of", "Fresh annotator", ">Agreement", "State"], checks))
        + latest
        + tables(("The rubric's wording", ["Dimension", "Scores mean"], anchors)),
    )


def agreement_table(found: Drift) -> list[Table]:
    rows = [
        (
            name,
            rate(one),
            f"{found.offsets[name]:+z.2f}",
            state("drifted" if name in found.drifted else "steady"),
        )
        for name, one in found.intervals.items()
    ]
    caption = f"{found.fresh} against {', '.join(found.primary)} ({found.agreement})"
    return tables((caption, ["Dimension", ">Agreement", ">Team scores higher by", "State"], rows))


def _qualification(tried: Qualification | None) -> str:
    if tried is None:
        return "No newcomer has tried it."
    weak = f" Agreement was low on {', '.join(tried.found.drifted)}." * bool(tried.found.drifted)
    return (
        f"{'Qualified' if tried.passed else 'Did not qualify'} on {signed(tried)}: "
        f"{tried.found.fresh} agreed with {rate(tried.found.overall_interval)} of the founding "
        f"scores, on {counted(tried.found.overall_interval.items, 'example')}.{weak}"
    )


def staleness_section(governed: Governance, words: Words) -> Section:
    benchmarks = governed.benchmarks
    changes = [(signed(act), act.of, words.note(act)) for act in governed.changes]
    recorded = tables(("Recorded changes", ["Recorded", "Of the", "What changed"], changes))
    return Section(
        id="staleness",
        title="Staleness",
        purpose="When is the benchmark reviewed, and what did a refresh do to its scores?",
        summary=[f"The review of {one.name} is due {_due(one)}." for one in benchmarks],
        missing=[] if benchmarks else ["There is no benchmark, so no review is scheduled."],
        findings=governed.findings["staleness"],
        blocks=[*(staleness_block(one, words) for one in benchmarks), Block(tables=recorded)],
    )


def _due(one: BenchmarkState) -> str:
    return "now" if one.triggers else f"on {day(one.review_due)}"


def staleness_block(one: BenchmarkState, words: Words) -> Block:
    review = one.last_review
    outcome = review.origin if isinstance(review, Version) else "kept"
    said = "" if isinstance(review, Version) else words.note(review)
    facts = [
        ("Last review", f"{outcome.capitalize()} on {signed(review)}. {said}"),
        ("Next review", " ".join([f"Due {_due(one)}.", *(each.reason for each in one.triggers)])),
    ]
    if move := one.transition:
        cycles = ", ".join(move.cycles) or "no cycle yet"
        said = f"From version {move.old} to {move.new}, both scored in {cycles}."
        facts.append(("Transition", f"{'Open' if move.is_open else 'Complete'}. {said}"))
    return Block(one.name, facts, score_tables(one))


def score_tables(one: BenchmarkState) -> list[Table]:
    names = list(dict.fromkeys(name for each in one.versions for name in each.rubric.dimensions))
    held = [name for name in names if name in one.suspended or OVERALL in one.suspended]
    columns = [f">{name}{' (drifted)' * (name in held)}" for name in names]
    scores = [
        (
            each.cycle,
            Cell(each.label, ", ".join(each.annotators)),
            each.items,
            *(_mean(each.means.get(name)) for name in names),
        )
        for each in one.scores
    ]
    jumps = [
        (
            each.cycle,
            f"{each.old} to {each.new}",
            *(_moved(each.by_dimension.get(name)) for name in names),
        )
        for each in one.jumps
    ]
    runs = [
        (
            each.cycle,
            f"{one.name}@{each.version}",
            Cell(each.run_id, "simulated" * each.simulated),
            each.candidate,
            percent(each.loss),
            state("hold" if each.held else "not held"),
        )
        for each in one.runs
    ]
    return tables(
        ("People's mean scores", ["Cycle", "Version", ">Items", *columns], scores),
        ("The jump between editions", ["Cycle", "Versions", *columns], jumps),
        ("Runs on it", ["Cycle", "Version", "Run", "Candidate", ">Loss", "State"], runs),
    )


def _mean(found: Mean | None) -> Cell:
    if found is None:
        return Cell("n/a")
    return Cell(f"{found.mean:.2f}", "" if found.margin is None else f"±{found.margin:.2f}")


def _moved(difference: float | None) -> str:
    return "n/a" if difference is None else f"{difference:+z.2f}"
