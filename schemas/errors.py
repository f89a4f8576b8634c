"""The ways in which work stops on purpose. Each says why and what to do; none is retried."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from switchgate.schemas.notice import Refusal

FAULTS_SHOWN = 10


class SwitchgateError(Exception):
    """An expected stop, shown without a traceback."""


class InputError(SwitchgateError):
    """A file, a setting or an argument is wrong."""


class Busy(SwitchgateError):
    """Another flow run has the Monitor's turn to spend."""


class RunRefused(SwitchgateError):
    """The budget gate refused the Run before it spent anything, or governance has outdated it."""

    def __init__(self, refusals: list[Refusal]) -> None:
        super().__init__(refusals)
        self.refusals = refusals

    def __str__(self) -> str:
        return "\n".join(f"{refusal.code}: {refusal.message}" for refusal in self.refusals)


class RunPaused(SwitchgateError):
    """The Run cannot go on for now. It has no verdict, and keeps every call that it paid for."""

    def __init__(self, run_id: str, reason: str, host_said: str = "") -> None:
        # A host may quote the request, so its words stay out of what Prefect logs of an error.
        super().__init__(run_id, reason)
        self.run_id = run_id
        self.reason = reason
        self.host_said = host_said

    def in_full(self) -> str:
        return f"{self.reason} The host said: {self.host_said}" if self.host_said else self.reason

    def __str__(self) -> str:
        return self.reason


def refuse_file(faults: Sequence[str]) -> None:
    """If any row or line of a file is at fault, take none of it, and name the first few."""
    if faults:
        more = [f"And {len(faults) - FAULTS_SHOWN} more."] if faults[FAULTS_SHOWN:] else []
        raise InputError("\n".join([*faults[:FAULTS_SHOWN], *more, "Nothing was imported."]))


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known name, or else all of them."""
    names = sorted(known)
    if nearest := get_close_matches(name.lower(), names, n=1):
        return f'Did you mean "{nearest[0]}"?'
    return f"Known: {', '.join(names) or 'none'}."
