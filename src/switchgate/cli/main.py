"""The entry point: the list of commands, and the exit code for each way that one can end."""

import sys
from collections.abc import Sequence
from importlib.metadata import version

from cyclopts import App, CycloptsError, Parameter

from switchgate.cli import traffic
from switchgate.cli.exits import BAD_INPUT, DONE, explain
from switchgate.cli.terminal import Output, progress_bars

app = App(
    name="switchgate",
    help="Tells you, from your own traffic, whether another model can take over.",
    version=lambda: version("switchgate"),
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)

for commands in (traffic.COMMANDS,):
    for command in commands:
        app.command(command)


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
        return explain(error, output)


def main() -> None:
    sys.exit(run_command(sys.argv[1:]))
