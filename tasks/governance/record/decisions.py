"""What the decision record opens with: each verdict on the traffic, and who approved it."""

from collections.abc import Iterator
from typing import NamedTuple

from switchgate.personal.masking import for_reports
from switchgate.schemas.decision import CandidateDecision
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.signoff import Signoff, in_force
from switchgate.schemas.wording import counted, day, dollars
from switchgate.store.home import Home
from switchgate.store.runs import DECISION, Run, list_runs
from switchgate.store.signoffs import signoffs_of
from switchgate.tasks.governance.record.layout import Cell, Table, state, tables

HEADINGS = ("Question", "Run", "Verdict", ">Saves a month", "Approval")


class Decisions(NamedTuple):
    headline: str
    # Empty until a Run has decided.
    tables: list[Table]
    signoffs: list[Signoff]


def decisions_of(home: Home, monitor: Monitor) -> Decisions:
    signoffs = signoffs_of(home, monitor.name)
    decided = [
        (run, candidate)
        for run in list_runs(home, monitor.name)
        if DECISION in run.files() and run.snapshot().can_switch
        for candidate in run.decision().candidates
    ]
    rows = [[*_cells(run, one, signoffs, monitor)] for run, one in decided]
    headline = f"{monitor.name} has {counted(len(rows), 'decision') if rows else 'no decision'}"
    headline += " on record"
    if standing := in_force(signoffs):
        last = standing[-1]
        headline += f". {last.by} approved the switch to {last.candidate} on {day(last.at)}"
    elif rows:
        headline += ", and no approval in force"
    return Decisions(headline, tables(("Decisions, newest first", HEADINGS, rows)), signoffs)


def _cells(
    run: Run, candidate: CandidateDecision, signoffs: list[Signoff], monitor: Monitor
) -> Iterator[Cell]:
    snapshot, is_switch = run.snapshot(), candidate.verdict == "switch"
    yield Cell(f"May {candidate.name} replace {snapshot.control.name}?")
    yield Cell(run.id, day(snapshot.created_at))
    yield state(candidate.verdict)._replace(aside="a repeat" * candidate.repeat)
    yield Cell(dollars(candidate.cost.monthly_savings_usd) if candidate.cost and is_switch else "")
    own = (one for one in signoffs if (one.run_id, one.candidate) == (run.id, candidate.name))
    said = " ".join(one.in_words(with_note=monitor.report_text) for one in own)
    yield Cell(for_reports(monitor.privacy.mask)(said) or "None." * is_switch)
