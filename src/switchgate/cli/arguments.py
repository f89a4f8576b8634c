"""Arguments that many commands take."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

MonitorFile = Annotated[Path, Parameter(help="The Monitor file.")]
RunName = Annotated[str, Parameter(help='A Run\'s id, or "latest".')]
Overwrite = Annotated[bool, Parameter(help="Replace the file if it exists.")]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Overrides:
    candidate: list[str] | None = None
    """In place of the file's candidates. Give it for each."""
    control_mode: Literal["replayed", "observed"] | None = None
    """In place of the file's control_mode."""
    sample_size: int | None = None
    """In place of the file's sample_size."""
    design: Literal["fixed", "sequential"] | None = None
    """In place of the file's design. A sequential Run stops as soon as it knows."""
    critical_sample: list[str] | None = None
    """In place of the file's critical_sample, as CATEGORY=PROMPTS. Give it for each category."""
    seed: int | None = None
    """In place of the file's seed."""
    benchmark: str | None = None
    """Take this benchmark as the sample, as NAME or NAME@VERSION. It can hold, never switch."""
    cycle: str | None = None
    """The cycle that a Run on a benchmark scores. By default, this calendar quarter."""

    def run_keys(self) -> dict[str, Any]:
        reserves = dict(map(_reserve, self.critical_sample)) if self.critical_sample else None
        keys = vars(self) | {"critical_sample": reserves}
        keys["candidates"] = keys.pop("candidate")
        return keys


def _reserve(given: str) -> tuple[str, int]:
    category, _, prompts = given.rpartition("=")
    if not category or not prompts.isdecimal():
        from switchgate.schemas.errors import InputError

        raise InputError(
            f'--critical-sample takes CATEGORY=PROMPTS, as in refunds=90, not "{given}".'
        )
    return category, int(prompts)
