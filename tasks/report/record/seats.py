"""Why each judge of the pool has a seat, or none."""

from switchgate.providers.catalog import resolve
from switchgate.schemas.governance.state import Governance
from switchgate.schemas.model import Model
from switchgate.schemas.monitor import Monitor
from switchgate.stats.votes import PANEL_SIZE
from switchgate.tasks.budget.proposal import barred_from, panels_of
from switchgate.tasks.report.record.sections import Block, Cell, state, tables


def choice_of_judges(governed: Governance, monitor: Monitor) -> Block:
    """The seats that a Run would give today, with the rule that decides each."""
    pool = [resolve(monitor, name) for name in monitor.run.judges]
    status = {judge.name: judge.status for judge in governed.judges}
    rule = (
        f"Each candidate gets {PANEL_SIZE} judges in pool order, preferring different makers. "
        "Models favour their own maker's answers, so no judge shares one with the candidate"
        + ("." if monitor.run.allow_control_vendor else " or the control.")
    )
    if monitor.contract.compare != "judges":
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
        for name, panel in panels_of(monitor, pool, governed).items()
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
        in [monitor.entry(name).model for name in monitor.run.candidates],
        "None: the policy requires a pass.": monitor.policy.require_calibration
        and status != "passed",
    }
    return next((said for said, applies in reasons.items() if applies), "In reserve.")
