"""A drift check's disagreements, as a sheet to read."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from switchgate.review.sheets.blank_scores import example_cells
from switchgate.review.sheets.spreadsheet import write_sheet
from switchgate.schemas.governance.example import Example
from switchgate.stats.scores import Rescored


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
