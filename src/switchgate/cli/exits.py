"""Exit codes, and what is said when a command stops early."""

from switchgate.cli.terminal import Output

DONE = 0
BAD_INPUT = 2
REFUSED = 3
PAUSED = 4
HOLD = 10
INCONCLUSIVE = 11


def explain(error: Exception, output: Output) -> int:
    """Say why an expected error stopped the command. Any other is our fault, and is raised."""
    from switchgate.schemas.errors import InputError

    if isinstance(error, InputError):
        output.fail(str(error))
        return BAD_INPUT
    raise error
