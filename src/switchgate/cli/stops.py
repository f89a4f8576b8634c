"""What is said, and which exit code is given, when a command stops early."""

from contextlib import suppress

from sqlalchemy.exc import OperationalError

from switchgate.cli.exits import BAD_INPUT, PAUSED, REFUSED
from switchgate.cli.runs import kind_of
from switchgate.cli.terminal import Output, line
from switchgate.schemas.errors import InputError, RunPaused, RunRefused
from switchgate.store.trouble import storage_trouble


def explain(error: Exception, output: Output) -> int:
    """Say why an expected error stopped the command. Any other is our fault, and is raised."""
    if isinstance(error, RunRefused):
        from switchgate.cli.summaries.plan import refusals_summary

        refusals = error.refusals
        output.show({"status": "refused", "refusals": refusals}, lambda: refusals_summary(refusals))
        return REFUSED
    if isinstance(error, RunPaused):
        _explain_pause(error, output)
        return PAUSED
    if message := str(error) if isinstance(error, InputError) else storage_trouble(error):
        output.fail(message)
        return BAD_INPUT
    raise error


def _explain_pause(pause: RunPaused, output: Output) -> None:
    from switchgate.store.home import Home
    from switchgate.store.runs import Run

    # The store may be the very thing that failed, so the reason comes from the error.
    told = {"status": "paused", "pause_reason": pause.in_full(), "candidates": []}
    with suppress(OperationalError):
        run = Run(Home(), pause.run_id)
        kind = kind_of(run)
        kind.tell(kind.result_of(run).model_copy(update=told), output, None)
        return
    said = f"Paused. {pause.in_full()} Then run `switchgate resume {pause.run_id}`."
    output.show({"run_id": pause.run_id} | told, lambda: [line(said)])
