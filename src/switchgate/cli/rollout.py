"""Commands for after a switch."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from switchgate.cli.arguments import MonitorFile, RunName
from switchgate.cli.exits import GateFlags
from switchgate.cli.runs import tell, tell_plan
from switchgate.cli.terminal import JsonFlag, Output, line

if TYPE_CHECKING:
    from switchgate.schemas.signoff import Signoff
    from switchgate.store.runs import Run

Candidate = Annotated[
    str | None, Parameter(help="One that may switch. By default the approved one, or the best.")
]


def approve(
    run: RunName,
    /,
    *,
    by: str,
    candidate: Candidate = None,
    note: str = "",
    accept_repeat: bool = False,
    withdraw: bool = False,
    json: JsonFlag = False,
) -> None:
    """Record that a person approves a switch. The nightly audit then watches it in production.

    Args:
        by: Who signs.
        note: Why, or on what conditions.
        accept_repeat: Approve though an earlier Run asked the same question.
        withdraw: Take the approval back. Both acts stay on record.
    """
    from switchgate.tasks.report.page import write_report
    from switchgate.tasks.rollout.approval import approve_switch, withdraw_approval

    found = _find(run)

    def sign(announced: bool) -> "Signoff":
        if withdraw:
            return withdraw_approval(found, candidate, by, note, announced=announced)
        return approve_switch(
            found, candidate, by, note, accept_repeat=accept_repeat, announced=announced
        )

    signed = _signed(sign)
    write_report(found)
    said = f"{signed.candidate}, Run {found.id}: {signed.in_words()}"
    step = f"`{found.snapshot().rollout_command(found.id, 0.1)}` prints how to begin."
    if withdraw:
        step = "The watch on it ends. Production is as it was, so move the traffic back yourself."
    Output(json).show(signed, lambda: [line(said), line(step)])


def rollout(
    run: RunName,
    /,
    *,
    format: Literal["litellm", "json"] = "json",
    share: float = 1.0,
    candidate: Candidate = None,
    json: JsonFlag = False,
) -> None:
    """Print the configuration that does what was tested, and the way back. It changes nothing.

    Args:
        format: YAML for a LiteLLM proxy, or JSON for your own code.
        share: The part of the traffic to move, such as 0.1.
    """
    from switchgate.tasks.rollout.configuration import rollout_of
    from switchgate.tasks.rollout.litellm import litellm_config

    made = rollout_of(_find(run), candidate, share)
    if format == "json":
        return Output(True).show(made, list)
    config = litellm_config(made)
    return Output(json).show(dict(made) | {"litellm": config}, lambda: [line(config)])


def verify(
    run: RunName,
    /,
    *,
    candidate: Candidate = None,
    sample_size: int | None = None,
    days: int = 7,
    monitor: Path | None = None,
    plan_only: bool = False,
    gates: GateFlags | None = None,
    json: JsonFlag = False,
) -> int:
    """Judge a switch's answers in production against the old model's. This spends money.

    Args:
        sample_size: Answers to judge. By default as many as the Run had, if there are so many.
        days: How many of the new model's last days to draw on.
        monitor: The Monitor file, if it is not where the Run found it.
        plan_only: Show the gates and the cost on the stored corpus, and call no model.
    """
    from switchgate.cli.prefect_session import prefect_session
    from switchgate.tasks.rollout.approval import switch_of
    from switchgate.tasks.rollout.verification import monitor_of, verifying

    found = _find(run)
    # A fault is told at once, not after Prefect has started.
    name, loaded = switch_of(found, candidate).name, monitor_of(found, monitor, sample_size)
    if plan_only:
        return tell_plan(verifying(found, name, loaded, sample_size, days), Output(json))
    with prefect_session(preload=["switchgate.flows.run", "great_expectations"]):
        from switchgate.flows.run import verify_flow

        result = verify_flow(
            found.id, candidate=name, sample_size=sample_size, days=days, monitor_file=loaded.file
        )
    return tell(result, Output(json), gates)


def acknowledge(
    monitor: MonitorFile, finding: str, /, *, by: str, note: str = "", json: JsonFlag = False
) -> None:
    """Accept a finding of the last audit, so that later ones stop raising it while it lasts.

    Args:
        finding: Its code, such as savings_shortfall.
        by: Who signs.
        note: Why it is acceptable.
    """
    from switchgate.schemas.monitor_file import load_monitor
    from switchgate.store.home import Home
    from switchgate.tasks.rollout.approval import acknowledge_finding

    name = load_monitor(monitor).name
    signed = _signed(lambda at_once: acknowledge_finding(Home(), name, finding, by, note, at_once))
    Output(json).show(signed, lambda: [line(signed.in_words())])


def _signed(sign: Callable[[bool], "Signoff"]) -> "Signoff":
    """Without a server of the team's own, the next audit that has one raises the event."""
    from switchgate.cli.prefect_session import prefect_session
    from switchgate.tasks.rollout import task

    if not task.has_lasting_server():
        return sign(False)
    with prefect_session():
        task.announce(signed := sign(True))
    return signed


def _find(name: str) -> "Run":
    """A verification that is the latest Run stands for the Run that it verified."""
    from switchgate.store.home import Home
    from switchgate.store.runs import find_run

    found = find_run(Home(), name)
    verified = found.snapshot().verifies if name == "latest" else None
    return find_run(Home(), verified) if verified else found


COMMANDS = (approve, rollout, verify, acknowledge)
