"""A snapshot is frozen, and the world is not. No switch may rest on what has since been disproved.

This lies below the stages, so that holding a Run, spending on it and deciding it can each ask.
"""

import shlex

from switchgate.schemas.errors import RunRefused
from switchgate.schemas.extensions import built_in
from switchgate.schemas.refusal import Refusal
from switchgate.store.runs import DECISION, SNAPSHOT, Run


def require_current(run: Run) -> None:
    if causes := why_outdated(run):
        advice = (
            f"Run {run.id} cannot go on, as its terms are frozen. Start a new Run with "
            f"`switchgate run {shlex.quote(run.snapshot().monitor_file)}`, and delete this one's "
            f"text with `switchgate purge {run.id}`."
        )
        message, figures = " ".join([*causes, advice]), {"run_id": run.id}
        raise RunRefused([Refusal(code="run_outdated", message=message, figures=figures)])


def why_outdated(run: Run) -> list[str]:
    """Nothing for a calibration, a Run that is decided, or one that cannot give a switch."""
    files = run.files()
    if SNAPSHOT not in files or DECISION in files or not (snapshot := run.snapshot()).can_switch:
        return []
    return [cause for one in built_in() if one.outdated for cause in one.outdated(run, snapshot)]
