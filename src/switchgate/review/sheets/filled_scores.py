"""Reads people's scores from a filled sheet."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from switchgate.review.sheets.spreadsheet import read_sheet
from switchgate.schemas.errors import InputError, refuse_file, suggest
from switchgate.schemas.governance.rubric import OWN_COLUMNS, Scale, Score, dimension_id
from switchgate.schemas.review import reviewer_id
from switchgate.tasks.governance.benchmark.items import Items

# A spreadsheet may write a decimal comma. Three digits after one could as well be thousands.
NUMBER = re.compile(r"[+-]?(\d{1,9}(\.\d*|,(?!\d{3}$)\d+)?|\.\d+)([eE][+-]?\d\d?)?", re.ASCII)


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

    def read(self, path: Path) -> list[Score]:
        """Empty cells are passed over. One wrong row refuses the whole sheet."""
        found: dict[tuple[str, str, str], tuple[int, Score]] = {}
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

    def _scores(self, row: dict[str, str]) -> Iterator[Score]:
        if "score" in row:
            # A sheet that was pasted under another brings its headings with it.
            cells = {} if row["score"].lower() == "score" else {row["dimension"]: row["score"]}
        else:
            names = self.dimensions or [name for name in row if name and name not in OWN_COLUMNS]
            cells = {name: row[name] for name in names if row[name].lower() != name}
        for name, cell in cells.items():
            if cell:
                yield Score(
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
