"""The section on label drift, and on whether each rubric has qualified."""

from switchgate.schemas.governance.drift import Drift, DriftCheck, Qualification
from switchgate.schemas.governance.state import BenchmarkState, Governance
from switchgate.schemas.wording import counted, day, percent
from switchgate.tasks.report.record.sections import (
    Block,
    Cell,
    Section,
    Table,
    rate,
    signed,
    state,
    tables,
)
from switchgate.tasks.report.record.words import Words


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
