"""Score sheets: blind ones for people to fill in, and filled ones taken in as a cycle's scores."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from switchgate.personal.masking import for_reports
from switchgate.schemas.errors import InputError, refuse_file, suggest
from switchgate.schemas.governance.benchmark import (
    OWN_COLUMNS,
    HumanScore,
    Scale,
    Scoring,
    Version,
    dimension_id,
)
from switchgate.schemas.governance.example import Example
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.policy import Policy
from switchgate.schemas.review import reviewer_id
from switchgate.tasks.governance.benchmark.rubrics import wording_of
from switchgate.tasks.governance.benchmark.scores import Items, keep_scores, means_of, scores_in
from switchgate.tasks.governance.journal import Journal
from switchgate.tasks.governance.staleness import require_newcomers
from switchgate.tasks.report.spreadsheet import (
    conversation_cell,
    read_sheet,
    turn_cell,
    write_output,
    write_sheet,
)
from switchgate.tasks.report.transcript import exchange_of

# A spreadsheet may write a decimal comma. Three digits after one could as well be thousands.
NUMBER = re.compile(r"[+-]?(\d{1,9}(\.\d*|,(?!\d{3}$)\d+)?|\.\d+)([eE][+-]?\d\d?)?", re.ASCII)


def export_items(
    monitor: Monitor, items: Items, chosen: Sequence[str], path: Path, overwrite: bool
) -> tuple[int, Path]:
    """It shows no score, category or model. Returns its rows, and the rubric's file beside it."""
    if monitor.zero_retention:
        raise InputError(
            "Zero retention keeps no answers, so there are none to put on a sheet. Scores that "
            "were given elsewhere can still be taken in, by the examples' ids."
        )
    if not (examples := items.texts(chosen)):
        run = monitor.command("run", "--benchmark", items.version.label)
        raise InputError(f"No example has an answer to score. Get some with {run}, and give --run.")
    rubric = items.version.rubric
    wording = wording_of(items.journal, rubric)
    blanks = [""] * len(rubric.dimensions)
    rows = [[one.id, *example_cells(masked_example(one, monitor)), *blanks] for one in examples]
    write_sheet(path, [["item", "conversation", "answer", *rubric.dimensions], *rows], overwrite)
    parts = [f"Score each answer on each dimension, from {rubric.scale}.", wording.instructions]
    parts += [f"{name}\n{text.strip()}" for name, text in wording.dimensions.items()]
    text = "\n\n".join(filter(None, map(str.strip, parts))) + "\n"
    beside = path.with_name(f"{path.stem}.rubric.txt")
    write_output(beside, text.encode(), overwrite=True)
    return len(rows), beside


def masked_example(example: Example, monitor: Monitor) -> Example:
    masked = for_reports(monitor.privacy.mask, example.prompt, example.answer)
    return replace(example, prompt=masked(example.prompt), answer=masked(example.answer))


def example_cells(example: Example) -> tuple[str, str]:
    exchange = exchange_of(example.prompt, example.answer)
    answer = turn_cell(exchange.control) if exchange.control else ""
    return conversation_cell((*exchange.setup, *exchange.turns)), answer


@dataclass(frozen=True)
class ScoreReader:
    """Reads a row for each score, or a row for each item with a column for each dimension."""

    # For a sheet that has no annotator column.
    annotator: str | None
    scale: Scale | None = None
    dimensions: Sequence[str] = ()
    find_item: Callable[[str], str] = str.casefold

    @classmethod
    def of(cls, items: Items, annotator: str | None) -> "ScoreReader":
        rubric = items.version.rubric
        return cls(annotator, rubric.scale, rubric.dimensions, items.find)

    def read(self, path: Path) -> list[HumanScore]:
        """Empty cells are passed over. One wrong row refuses the whole sheet."""
        found: dict[tuple[str, str, str], tuple[int, HumanScore]] = {}
        rows, faults = read_sheet(path, required=("item",)), []
        self._check_headings(path, list(rows[0][1]) if rows else None)
        for number, row in rows:
            try:
                for score in self._scores(row):
                    first, earlier = found.setdefault(score[:3], (number, score))
                    if earlier != score:
                        raise InputError(f"Row {first} has another score for the same. Keep one.")
            except InputError as fault:
                faults.append(f"{path}, row {number}: {fault}")
        refuse_file(faults)
        if not found:
            raise InputError(f"{path} holds no score. Fill it in, and save it as CSV UTF-8.")
        return [score for _, score in found.values()]

    def _check_headings(self, path: Path, headings: list[str] | None) -> None:
        if headings is None:
            return
        if ("dimension" in headings) != ("score" in headings):
            raise InputError(f"{path} needs the headings item, annotator, dimension and score.")
        if "annotator" not in headings and not self.annotator:
            raise InputError(
                f"{path} has no annotator column. Say who filled it in with --by NAME."
            )
        if "score" not in headings and (lost := sorted(set(self.dimensions) - set(headings))):
            raise InputError(f'{path} has no column "{lost[0]}". Keep the exported headings.')

    def _scores(self, row: dict[str, str]) -> Iterator[HumanScore]:
        if "score" in row:
            # A sheet that was pasted under another brings its headings with it.
            cells = {} if row["score"].lower() == "score" else {row["dimension"]: row["score"]}
        else:
            names = self.dimensions or [name for name in row if name and name not in OWN_COLUMNS]
            cells = {name: row[name] for name in names if row[name].lower() != name}
        for name, cell in cells.items():
            if cell:
                yield HumanScore(
                    self._item(row), self._annotator(row), self._dimension(name), self._number(cell)
                )

    def _item(self, row: dict[str, str]) -> str:
        if not row["item"]:
            raise InputError("It has a score and no item. Fill that in, or delete the row.")
        return self.find_item(row["item"])

    def _annotator(self, row: dict[str, str]) -> str:
        if not (name := row.get("annotator", self.annotator)):
            raise InputError("It has a score and no annotator. Fill that in.")
        return reviewer_id(name)

    def _dimension(self, typed: str) -> str:
        name = dimension_id(typed)
        if self.dimensions and name not in self.dimensions:
            raise InputError(f'The rubric has no "{name}". {suggest(name, self.dimensions)}')
        return name

    def _number(self, cell: str) -> float:
        wanted = f"a number from {self.scale}" if self.scale else "a number"
        typed = cell.removeprefix("'").replace("\u2212", "-")
        if not NUMBER.fullmatch(typed):
            raise InputError(f'"{cell[:40]}" is no score. Write {wanted}, or leave the cell empty.')
        score = float(typed.replace(",", "."))
        if self.scale and not self.scale.low <= score <= self.scale.high:
            raise InputError(f"{cell} is off the scale. Write {wanted}.")
        return score


def record_scores(
    journal: Journal,
    version: Version,
    cycle: str,
    scores: Sequence[HumanScore],
    policy: Policy,
    by: str,
) -> tuple[Journal, int]:
    """Add those that say something new, and return how many did."""
    require_newcomers(journal, version, {one.annotator for one in scores}, policy)
    acts = [one for one in journal.on(version.benchmark, Scoring) if one.cycle == cycle]
    before = scores_in(journal, [one for one in acts if one.version == version.version])
    standing = set(before)
    if not (new := [one for one in scores if one not in standing]):
        return journal, 0
    every = [*before, *new]
    act = Scoring(
        by=by,
        benchmark=version.benchmark,
        version=version.version,
        cycle=cycle,
        scores_file=keep_scores(journal, new),
        annotators=sorted({one.annotator for one in every}),
        items=len({one.item for one in every}),
        means=means_of(every),
    )
    return journal.add(act), len(new)
