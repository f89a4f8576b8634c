"""Exit codes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from cyclopts import Parameter

if TYPE_CHECKING:
    from switchgate.schemas.result import RunResult

DONE = 0
BAD_INPUT = 2
REFUSED = 3
PAUSED = 4
HOLD = 10
INCONCLUSIVE = 11
BLOCKING_FINDING = 10
INTERRUPTED = 130


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class GateFlags:
    gate: bool = False
    """Exit 10 (hold) or 11 (inconclusive) unless some candidate may switch."""
    fail_on_hold: bool = False
    """Exit 10 if any candidate is held."""
    accept_repeat: bool = False
    """Let a switch pass --gate though an earlier Run asked the same question."""

    def __post_init__(self) -> None:
        if self.gate and self.fail_on_hold:
            from switchgate.schemas.errors import InputError

            raise InputError("Give --gate or --fail-on-hold, not both.")

    def exit_code(self, result: "RunResult") -> int:
        verdicts = {one.verdict for one in result.candidates}
        if self.fail_on_hold:
            return HOLD if "hold" in verdicts else DONE
        may_switch = any(
            one.verdict == "switch" and (self.accept_repeat or not one.repeat)
            for one in result.candidates
        )
        if may_switch or not self.gate:
            return DONE
        return INCONCLUSIVE if "inconclusive" in verdicts else HOLD
