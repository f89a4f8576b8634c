"""Write-back as a Prefect task. The verdict is already in, so nothing here may fail the flow."""

import logging
import sys

from prefect.logging import get_run_logger

from switchgate.schemas.errors import SwitchgateError
from switchgate.schemas.wording import printable
from switchgate.store.runs import Run
from switchgate.tasks.stage import stage
from switchgate.tasks.writeback.scores import how_to_finish, sentences, write_back_if_opted_in


@stage
def write_back(run: Run) -> None:
    try:
        result = write_back_if_opted_in(run)
    except Exception as error:
        # An unexpected error's own message might quote a key.
        cause = str(error) if isinstance(error, SwitchgateError) else f"{type(error).__name__}."
        _tell(logging.WARNING, f"Write-back stopped: {cause} {how_to_finish(run.id)}")
        return
    if result:
        _tell(logging.WARNING if result.failures else logging.INFO, "\n".join(sentences(result)))


def _tell(level: int, message: str) -> None:
    """Commands keep Prefect's log off the terminal, so it is said in both places."""
    get_run_logger().log(level, message)
    print(printable(message), file=sys.stderr)
