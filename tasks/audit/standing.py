"""A change in the traffic is news for one night only, yet its finding stands until it is over."""

from collections.abc import Callable, Iterator, Sequence
from shlex import quote

import polars as pl

from switchgate.schemas.audit import SINCE, Audit
from switchgate.schemas.notice import Finding
from switchgate.schemas.signoff import Signoff
from switchgate.store.scope import REPLAYABLE
from switchgate.tasks.audit.arrivals import daily_volume
from switchgate.tasks.audit.stretches import Tonight


def _share(records: pl.DataFrame, holds: pl.Expr) -> float | None:
    share: float | None = records.select(holds.mean()).item()
    return share


def _of_category(tonight: Tonight, id_: str) -> float | None:
    return _share(tonight.scoped.recent(), pl.col("category") == id_)


# By code, today's value of the figure that had moved, given the finding's subject.
MEASURES: dict[str, Callable[[Tonight, str], float | None]] = {
    "new_category": _of_category,
    "category_shift": _of_category,
    "model_changed": lambda tonight, id_: _share(
        tonight.of_any_model.recent(), pl.col("model") == id_
    ),
    "system_prompt_changed": lambda tonight, id_: _share(
        tonight.of_any_prompt.recent(), pl.col("system_prompt_id") == id_
    ),
    "readiness_dropped": lambda tonight, _: _share(tonight.scoped.recent(), REPLAYABLE),
    "answers_missing": lambda tonight, _: _share(
        tonight.scoped.recent().filter(REPLAYABLE), pl.col("has_output")
    ),
    "volume_dropped": lambda tonight, _: daily_volume(tonight),
}


def with_standing(
    found: Sequence[Finding], tonight: Tonight, previous: Audit | None, signed: Sequence[Signoff]
) -> Iterator[Finding]:
    """Tonight's findings, and those of the audit before that are neither over nor acknowledged."""
    earlier = [one for one in previous.findings if SINCE in one.figures] if previous else []
    over = [one for one in earlier if _is_over(one, tonight)]
    accepted = {one.finding for one in signed if previous and one.at >= previous.created_at}
    carried = [one for one in earlier if one not in over]
    yield from (one for one in carried if one.code not in accepted)
    for finding in found:
        if finding.id not in {one.id for one in carried}:
            # The way back from a change is told too, but leaves nothing to wait for.
            stands = finding.code in MEASURES.keys() - {one.code for one in over}
            yield _standing(finding, tonight, previous) if stands else finding


def _is_over(finding: Finding, tonight: Tonight) -> bool:
    """Once the figure is nearer to what it was than to what it became."""
    today, figures = MEASURES[finding.code](tonight, finding.subject), finding.figures
    if finding.subject in tonight.approved:
        return True
    became = figures["share" if "share" in figures else "daily"]
    return today is not None and bool(abs(today - figures["before"]) < abs(today - became))


def _standing(finding: Finding, tonight: Tonight, previous: Audit | None) -> Finding:
    command = (
        f"switchgate acknowledge {quote(tonight.monitor.typed_path())} {finding.code} --by NAME"
    )
    return finding.model_copy(
        update={
            "message": f"{finding.message} This stands until it is over, or until someone accepts "
            f"it with `{command}`.",
            "figures": finding.figures | {SINCE: previous.number + 1 if previous else 1},
        }
    )
