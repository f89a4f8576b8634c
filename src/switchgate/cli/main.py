"""The entry point: the list of commands, and the exit code for each way that one can end."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from cyclopts import App, CycloptsError, Group, Parameter

from switchgate.cli import (
    demo,
    doctor,
    erase,
    governance,
    monitors,
    operating,
    results,
    review,
    rollout,
    runs,
    traffic,
)
from switchgate.cli.exits import BAD_INPUT, DONE, INTERRUPTED
from switchgate.cli.terminal import Output, progress_bars

app = App(
    name="switchgate",
    help="Tells you, from your own traffic, whether another model can take over.\n\n"
    "From logs to a verdict: survey, init, ingest, plan, run, report.",
    version=lambda: version("switchgate"),
    default_parameter=Parameter(negative=()),
    group_commands=Group("Help", sort_key=float("inf")),
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)

# In the order in which a new user meets them.
GROUPS: dict[str, Sequence[Any]] = {
    "Try it": (demo.demo,),
    "Read your logs": traffic.COMMANDS,
    "Plan and run": (doctor.doctor, *runs.COMMANDS),
    "Results": (*results.COMMANDS, *review.COMMANDS),
    "After a switch": rollout.COMMANDS,
    "Adjust a Monitor": (*monitors.COMMANDS, erase.erase),
    "Keep watch": operating.COMMANDS,
    "Governance (optional)": governance.COMMANDS,
}
for order, (title, commands) in enumerate(GROUPS.items()):
    group = Group(title, sort_key=order)
    for place, command in enumerate(commands):
        if isinstance(command, App):
            command.group, command.sort_key = group, place
            app.command(command)
        else:
            app.command(command, group=group, sort_key=place)


def run_command(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit code."""
    output = Output(json="--json" in arguments)
    try:
        with progress_bars():
            return int(app(arguments, exit_on_error=False, print_error=False) or DONE)
    except CycloptsError as error:
        output.fail(f"{error} See `switchgate --help`.")
        return BAD_INPUT
    except Exception as error:
        from switchgate.cli.stops import explain

        return explain(error, output)
    except KeyboardInterrupt:
        output.fail("Interrupted. Nothing that was stored is lost.")
        return INTERRUPTED


def main() -> None:
    # Nearly all of the heap is imported modules, and searching it for garbage takes seconds:
    # again and again during the imports, and once more at exit.
    gc.set_threshold(100_000)
    code = run_command(sys.argv[1:])
    gc.freeze()
    if (flows := sys.modules.get("switchgate.flows.states")) and flows.server_lost.is_set():
        sys.stdout.flush()
        os._exit(code)
    sys.exit(code)
