"""The supported Python surface, with `switchgate.extend`. Everything else may change."""

from collections.abc import Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import polars as pl

from switchgate.flows.audit import audit_flow
from switchgate.flows.run import (
    carry_out,
    current_run,
    extend_flow,
    resume_flow,
    run_flow,
    verify_flow,
)
from switchgate.flows.search import confirm_flow, search_flow
from switchgate.gateway.running import running
from switchgate.schemas.audit import Audit
from switchgate.schemas.errors import InputError, RunPaused, RunRefused, SwitchgateError
from switchgate.schemas.monitor_file import load_monitor
from switchgate.schemas.plan import Plan
from switchgate.schemas.readiness import Readiness
from switchgate.schemas.result import RunResult
from switchgate.schemas.run_modes import load_for_plan
from switchgate.schemas.search import SearchResult
from switchgate.schemas.survey import Survey
from switchgate.store.home import Home
from switchgate.store.runs import Run, find_run
from switchgate.tasks.budget.planning import plan_run
from switchgate.tasks.budget.task import budget_gate
from switchgate.tasks.classify.task import classify
from switchgate.tasks.decide.task import decide
from switchgate.tasks.governance.task import regression_suite
from switchgate.tasks.ingest.check import LogCheck
from switchgate.tasks.ingest.corpus.update import ingest_traffic
from switchgate.tasks.ingest.task import ingest
from switchgate.tasks.judge.task import check_panels, judge, try_judges
from switchgate.tasks.replay.task import replay
from switchgate.tasks.report.frame import pairs_frame
from switchgate.tasks.report.task import report
from switchgate.tasks.sample.task import sample
from switchgate.tasks.search.router import Router
from switchgate.tasks.survey.page import write_page
from switchgate.tasks.survey.surveying import survey_logs
from switchgate.tasks.writeback.task import write_back

__all__ = [
    "Audit",
    "InputError",
    "Plan",
    "Readiness",
    "Router",
    "RunPaused",
    "RunRefused",
    "RunResult",
    "SearchResult",
    "Survey",
    "SwitchgateError",
    "audit_flow",
    "budget_gate",
    "carry_out",
    "check",
    "check_panels",
    "classify",
    "confirm_flow",
    "current_run",
    "decide",
    "extend_flow",
    "ingest",
    "judge",
    "load_monitor",
    "pairs",
    "plan",
    "regression_suite",
    "replay",
    "report",
    "resume_flow",
    "router",
    "run_flow",
    "running",
    "sample",
    "search_flow",
    "survey",
    "try_judges",
    "verify_flow",
    "write_back",
]


def check(
    *logs: str | PathLike[str], extensions: Sequence[str] = (), encoding: str = "utf-8"
) -> Readiness:
    """How much of these files, folders or globs can be replayed. It stores nothing."""
    if not logs:
        raise InputError('Name the logs to check, as in check("logs/").')
    return LogCheck([fspath(one) for one in logs], extensions, encoding).readiness()


def survey(
    *logs: str | PathLike[str],
    extensions: Sequence[str] = (),
    encoding: str = "utf-8",
    html: str | PathLike[str] | None = None,
) -> Survey:
    """Each use of a model in these files, folders or globs, dearest first. It keeps nothing.

    With `html`, it also writes the survey to that file as a page.
    """
    if not logs:
        raise InputError('Name the logs to survey, as in survey("logs/").')
    found = survey_logs([fspath(one) for one in logs], extensions, encoding)
    if html is not None:
        write_page(found, Path(html))
    return found


def plan(monitor_file: str | PathLike[str], **options: Any) -> Plan:
    """Ingest what is new, and plan the Run that `run_flow` would start with the same options.

    It calls no model. A Run that the gates would refuse has the status "refused". With
    `search=True` it plans a search and its confirmation.
    """
    home, monitor = Home(), load_for_plan(fspath(monitor_file), **options)
    ingest_traffic(home, monitor)
    return plan_run(home, monitor)


def pairs(run: RunResult | str = "latest", *, text: bool = True) -> pl.DataFrame:
    """A completed Run's pairs, a row for each. `run` is a result, an id or "latest"."""
    return pairs_frame(_stored(run), text=text)


def router(run: RunResult | str = "latest", candidate: str | None = None) -> Router:
    """Tells which model a Run's route sends a request to. By default, the one that may switch."""
    return Router(_stored(run), candidate)


def _stored(run: RunResult | str) -> Run:
    return find_run(Home(), run if isinstance(run, str) else run.run_id)
