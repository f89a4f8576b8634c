"""A drift check by spreadsheet: the blind sheet out, and the fresh annotator's scores back."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from switchgate.progress import remark
from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.benchmark import (
    MEANINGS,
    AgreementRule,
    Disagreement,
    DriftResult,
    Qualification,
    Rubric,
    Scale,
)
from switchgate.schemas.governance.example import Example
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.notice import Finding
from switchgate.schemas.policy import Policy
from switchgate.schemas.review import reviewer_id
from switchgate.schemas.wording import counted
from switchgate.tasks.governance.benchmark.sheets import (
    ScoreReader,
    example_cells,
    export_items,
    masked_example,
)
from switchgate.tasks.governance.benchmark.versions import find_version
from switchgate.tasks.governance.drift import Compared, DriftChecker, Rescored, compare
from switchgate.tasks.governance.journal import Journal, open_journal
from switchgate.tasks.governance.state import survey_governance
from switchgate.tasks.report.spreadsheet import write_sheet


class DriftOptions(NamedTuple):
    """As it was typed."""

    scores: Path
    fresh: str
    agreement: str | None
    scale: str | None
    disagreements: Path | None
    overwrite: bool


def export_drift_sheet(
    monitor: Monitor, check: DriftChecker, fresh: str | None, path: Path, overwrite: bool
) -> tuple[int, Path]:
    if fresh:
        check.require_fresh(reviewer_id(fresh))
    if len(drawn := check.drawn()) < check.size:
        label = check.version.label
        raise InputError(
            f"The primary team has scored {counted(len(drawn), 'item')} of {label} on every "
            f"dimension{f' in {check.cycle}' if check.cycle else ''}, and a check needs "
            f"{check.size}. Score more: {monitor.command('benchmark sheet', label, 'FILE.csv')}."
        )
    return export_items(monitor, check.items, drawn, path, overwrite)


def compare_sheet(asked: DriftOptions, policy: Policy) -> DriftResult:
    """A file that holds both sides. Nothing is stored."""
    if not asked.agreement:
        raise InputError(f"Say when two scores agree, with --agreement {MEANINGS}.")
    meaning, fresh = AgreementRule.read(asked.agreement), reviewer_id(asked.fresh)
    scores = ScoreReader(fresh, Scale.read(asked.scale) if asked.scale else None).read(asked.scores)
    given = Scale(min(one.score for one in scores), max(one.score for one in scores))
    if meaning.pass_mark is not None and meaning.pass_mark > given.high:
        remark(f"The scores run from {given}, so none reaches the mark of {meaning} and all agree.")
    return _told(compare(scores, fresh, meaning, policy), asked, [])


def check_sheet(
    asked: DriftOptions, monitor: Monitor, journal: Journal, label: str, qualifies: bool, by: str
) -> tuple[DriftResult, Sequence[Finding]]:
    """Record it, and return what the benchmark is then left with."""
    version, fresh = find_version(journal, label), reviewer_id(asked.fresh)
    check = DriftChecker(journal, version, monitor.policy, qualifies)
    _keep_to(version.rubric, asked)
    compared, act = check.record(ScoreReader.of(check.items, fresh).read(asked.scores), fresh, by)
    examples: list[Example] = []
    # Where the text has been purged, the figures can still be read.
    with suppress(InputError):
        texts = check.items.texts({one.item for one in compared.disagreements})
        examples = [masked_example(one, monitor) for one in texts]
    passed = act.passed if isinstance(act, Qualification) else None
    recorded = {"benchmark": version.label, "qualified": passed}
    state = survey_governance(open_journal(journal.home, monitor.name), monitor)
    result = _told(compared, asked, examples).model_copy(update=recorded)
    return result, state.findings_on(version.benchmark)


def _keep_to(rubric: Rubric, asked: DriftOptions) -> None:
    """Choosing a meaning after the scores are in would make any result possible."""
    if asked.agreement and AgreementRule.read(asked.agreement) != rubric.agreement:
        raise InputError(f"The rubric's agreement is {rubric.agreement}. Leave out --agreement.")
    if asked.scale and Scale.read(asked.scale) != rubric.scale:
        raise InputError(f"The rubric's scale is {rubric.scale}. Leave out --scale.")


def _told(compared: Compared, asked: DriftOptions, examples: Sequence[Example]) -> DriftResult:
    apart = compared.disagreements
    if asked.disagreements:
        write_disagreements(asked.disagreements, apart, examples, asked.overwrite)
    listed = [
        Disagreement(item=one.item, dimension=one.dimension, fresh=one.fresh, primary=one.primary)
        for one in apart
    ]
    return DriftResult(**dict(compared.found), disagreements=listed)


def write_disagreements(
    path: Path, apart: Sequence[Rescored], examples: Sequence[Example], overwrite: bool
) -> None:
    """With the conversation and the answer, where those are known."""
    cells = {example.id: example_cells(example) for example in examples}
    headings = ["item", "dimension", "fresh", "primary", "conversation", "answer"]
    rows = [
        [
            one.item,
            one.dimension,
            f"{one.fresh:g}",
            by_annotator(one.primary),
            *cells.get(one.item, ("", "")),
        ]
        for one in apart
    ]
    write_sheet(path, [headings, *rows], overwrite)


def by_annotator(scores: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {score:g}" for name, score in sorted(scores.items()))
