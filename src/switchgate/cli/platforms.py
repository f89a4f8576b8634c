"""The command that sends a Run's outcomes to a tracing platform."""

from pathlib import Path

from switchgate.cli.arguments import RunName
from switchgate.cli.exits import BAD_INPUT, DONE
from switchgate.cli.terminal import JsonFlag, Output, line


def writeback(run: RunName, /, *, monitor: Path | None = None, json: JsonFlag = False) -> int:
    """Write each pair's outcome to the trace that it came from. It is safe to repeat.

    Args:
        monitor: Use the platforms that this Monitor file names now, not those that the Run froze.
    """
    from switchgate.schemas.monitor_file import load_monitor
    from switchgate.store.home import Home
    from switchgate.store.runs import find_run
    from switchgate.tasks.writeback.scores import sentences, write_back_on_request

    found = find_run(Home(), run)
    result = write_back_on_request(found, load_monitor(monitor) if monitor else None)
    Output(json).show(result, lambda: map(line, sentences(result)))
    return BAD_INPUT if result.failures else DONE


COMMANDS = (writeback,)
