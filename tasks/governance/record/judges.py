"""The section on the judges: their agreement with the gold answers, and why each has a seat."""

from collections.abc import Iterator, Sequence

from switchgate.providers.catalog import resolve
from switchgate.schemas.governance.calibration import (
    CalibrationWithdrawal,
    JudgeResult,
    JudgeStanding,
    SetMakeup,
)
from switchgate.schemas.governance.state import Governance
from switchgate.schemas.model import Model
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.wording import counted, day, percent
from switchgate.stats.votes import PANEL_SIZE
from switchgate.tasks.budget.proposal import barred_from, panels_of
from switchgate.tasks.governance.calibration.standing import seat_rule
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

NO_CALIBRATION = "No judge has been calibrated. Run `switchgate calibrate` on a set of your own."
NONE_STANDS = "No calibration of these judges stands. Run `switchgate calibrate` on a sound set."


def calibration_section(
    governed: Governance, words: Words, choice: Sequence[Block] = ()
) -> Section:
    tried, policy = [one for one in governed.judges if one.result], governed.policy
    standing = [
        f"{status.capitalize()}: {', '.join(one.name for one in judges)}."
        for status in ("passed", "lapsed", "failed", "uncalibrated")
        if (judges := governed.judges_with(status))
    ]
    facts = [
        (
            "To pass",
            f"{percent(policy.judge_agreement)} agreement with the gold answers overall, and "
            f"{percent(policy.adversarial_agreement)} on the adversarial subset.",
        ),
        ("Failure categories", ", ".join(governed.failure_categories) or "None is documented."),
        *_sets(tried),
    ]
    withdrawn = governed.withdrawn_calibrations
    rows = [(act.run_id, signed(act), words.reason(act)) for act in withdrawn]
    listed = tables(("Withdrawn calibrations", ["Calibration", "Withdrawn", "Why"], rows))
    return Section(
        id="calibration",
        title="Judge calibration",
        purpose="Do the judges share the model's blind spots?",
        summary=[*([" ".join(standing)] if tried else []), *map(withdrawal_in_words, withdrawn)],
        missing=[] if tried else [NONE_STANDS if withdrawn else NO_CALIBRATION],
        findings=governed.findings["calibration"],
        blocks=[Block("", facts, [*agreement_tables(tried), *listed]), *choice],
    )


def withdrawal_in_words(act: CalibrationWithdrawal) -> str:
    outcomes = {"failed": act.failed, "passed": act.passed}
    told = " and ".join(f"{', '.join(names)} {verb}" for verb, names in outcomes.items() if names)
    return f"Calibration {act.run_id}, which {told}, was withdrawn on {signed(act)}."


def _sets(tried: Sequence[JudgeStanding]) -> Iterator[tuple[str, str]]:
    for one in {one.run_id: one for one in tried}.values():
        if one.set and one.at:
            names = ", ".join(each.name for each in tried if each.run_id == one.run_id)
            said = f"Of {names} on {day(one.at)}, by {one.by}, with the id {one.run_id}."
            yield "Calibration", f"{said} {makeup(one.set)}"


def makeup(found: SetMakeup) -> str:
    return (
        f"{found.file} has {counted(found.items, 'pair')}, of which {found.adversarial:,} "
        f"({percent(found.adversarial / max(1, found.items))}) are adversarial."
    )


def agreement_tables(judges: Sequence[JudgeStanding]) -> list[Table]:
    results = [(one, one.result) for one in judges if one.result]
    subsets = ("overall", "natural", "adversarial")
    rows = [
        (
            _name(one, result),
            *(rate(result.intervals.get(name)) for name in subsets),
            state(one.status),
        )
        for one, result in results
    ]
    sizes = {id_: one.items for _, each in results for id_, one in each.failure_categories.items()}
    by_category = [
        (
            Cell(id_, counted(size, "pair")),
            *(rate(one.failure_categories.get(id_)) for _, one in results),
        )
        for id_, size in sorted(sizes.items())
    ]
    headings = ["Judge", ">Overall", ">Ordinary", ">Adversarial", "State"]
    names = [f">{one.name}" for one, _ in results]
    return tables(
        ("Agreement with the gold answers", headings, rows),
        ("By failure category", ["Category", *names], by_category),
    )


def _name(judge: JudgeStanding, result: JudgeResult) -> Cell:
    earlier = judge.failures - (not result.passed)
    asides = {
        "simulated": result.simulated,
        f"{result.unreadable:,} unreadable": result.unreadable,
        f"failed {counted(earlier, 'time')} before": earlier > 0,
    }
    return Cell(judge.name, ", ".join(said for said, applies in asides.items() if applies))


def choice_of_judges(governed: Governance, monitor: Monitor) -> Block:
    """The seats that a Run would give today, with the rule that decides each."""
    pool = [resolve(monitor, name) for name in monitor.run.judges]
    status = {judge.name: judge.status for judge in governed.judges}
    rule = (
        f"Each candidate gets {PANEL_SIZE} judges in pool order, preferring different makers. "
        "Models favour their own maker's answers, so no judge shares one with the candidate"
        + ("." if monitor.run.allow_control_vendor else " or the control.")
    )
    if reason := monitor.run.same_vendor_reason:
        rule = (
            f"Each candidate gets {PANEL_SIZE} different models as judges, none of them the "
            "control or a candidate. They may share its maker, and so its faults. The reason "
            f'given: "{reason}"'
        )
    if not monitor.contract.needs_judges:
        rule = f'No judge is seated, as the contract has compare = "{monitor.contract.compare}".'
    own = monitor.policy.judge_choice
    facts = [
        ("The rule", rule),
        *([("The team's reason", own)] if own and monitor.report_text else []),
    ]
    seats = [
        (
            f"For {name}",
            ["Judge", "Maker", "Calibration", "Seat"],
            [
                (
                    Cell(one.name, one.entry.model),
                    one.vendor or "unknown",
                    state(status[one.name]),
                    _seat(one, name, panel, status[one.name], monitor),
                )
                for one in pool
            ],
        )
        for name, panel in panels_of(monitor, pool, [seat_rule(governed, monitor)]).items()
    ]
    return Block("Why these judges", facts, tables(*seats))


def _seat(judge: Model, candidate: str, panel: list[Model], status: str, monitor: Monitor) -> str:
    reasons = {
        "Seated.": judge in panel,
        "None: it failed its calibration.": status == "failed",
        "None: its maker is unknown.": judge.vendor is None,
        "None: its maker also made one of the two sides.": judge.vendor
        in barred_from(monitor, resolve(monitor, candidate)),
        "None: it is a candidate itself.": judge.entry.model
        in [monitor.entry(name).model for name in monitor.candidate_models()],
        "None: the policy requires a pass.": monitor.policy.require_calibration
        and status != "passed",
    }
    return next((said for said, applies in reasons.items() if applies), "In reserve.")
