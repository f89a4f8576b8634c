"""The supported Python surface, with `switchgate.extend`. Everything else may change."""

from switchgate.flows.audit import audit_flow
from switchgate.flows.run import carry_out, current_run, resume_flow, run_flow
from switchgate.gateway.running import running
from switchgate.schemas.audit import Audit
from switchgate.schemas.errors import InputError, RunPaused, RunRefused, SwitchgateError
from switchgate.schemas.monitor_file import load_monitor
from switchgate.schemas.result import RunResult
from switchgate.tasks.budget.task import budget_gate
from switchgate.tasks.classify.task import classify
from switchgate.tasks.decide.task import decide
from switchgate.tasks.governance.task import regression_suite
from switchgate.tasks.ingest.task import ingest
from switchgate.tasks.judge.task import check_panels, judge, try_judges
from switchgate.tasks.replay.task import replay
from switchgate.tasks.report.task import report
from switchgate.tasks.sample.task import sample
from switchgate.tasks.writeback.task import write_back

__all__ = [
    "Audit",
    "InputError",
    "RunPaused",
    "RunRefused",
    "RunResult",
    "SwitchgateError",
    "audit_flow",
    "budget_gate",
    "carry_out",
    "check_panels",
    "classify",
    "current_run",
    "decide",
    "ingest",
    "judge",
    "load_monitor",
    "regression_suite",
    "replay",
    "report",
    "resume_flow",
    "run_flow",
    "running",
    "sample",
    "try_judges",
    "write_back",
]
