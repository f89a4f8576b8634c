"""The section on each benchmark's reviews, and its scores from cycle to cycle."""

from switchgate.schemas.governance.benchmark import Mean, Version
from switchgate.schemas.governance.drift import OVERALL
from switchgate.schemas.governance.state import BenchmarkState, Governance
from switchgate.schemas.wording import day, percent
from switchgate.tasks.report.record.sections import (
    Block,
    Cell,
    Section,
    Table,
    signed,
    state,
    tables,
)
from switchgate.tasks.report.record.words import Words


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
