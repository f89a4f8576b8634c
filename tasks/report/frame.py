"""A Run's pairs as a table, for whoever wants to look at them with tools of their own."""

from collections.abc import Iterator

import msgspec
import polars as pl

from switchgate.schemas.base import Json
from switchgate.schemas.rows import Pair, PairFigures, arrow_schema
from switchgate.store.runs import Run
from switchgate.tasks.decide.findings import Findings, findings_of
from switchgate.tasks.report.result import completed_result
from switchgate.tasks.report.transcript import Transcript, Turn

FURTHER: dict[str, pl.DataType] = {
    "answered_by": pl.String(),
    "task": pl.Int64(),
    "step": pl.Int64(),
    "weight": pl.Float64(),
    "votes": pl.List(pl.String),
    "source": pl.String(),
    "line": pl.Int64(),
}
TEXT = ("question", "control_answer", "candidate_answer")


def pairs_frame(run: Run, *, text: bool) -> pl.DataFrame:
    """Text that was purged, or that zero retention never kept, is null."""
    transcript = Transcript(run) if completed_result(run).text != "none" and text else None
    figures = (
        pl.DataFrame(arrow_schema(PairFigures).empty_table())
        .drop("steps", "critical_outcome")
        .schema
    )
    schema = figures | FURTHER | dict.fromkeys(TEXT if text else (), pl.String())
    rows = (row for findings in findings_of(run) for row in _rows(findings, transcript))
    return pl.DataFrame(rows, schema)


def _rows(findings: Findings, transcript: Transcript | None) -> Iterator[Json]:
    for pair in findings.pairs:
        draw = findings.draws[pair.draw]
        yield {
            **msgspec.structs.asdict(findings.figures_of(pair)),
            "candidate": findings.candidate.name,
            "answered_by": pair.candidate,
            "task": draw.first,
            "step": draw.step,
            "weight": findings.weight_of(pair),
            "votes": pair.votes,
            "source": draw.source,
            "line": draw.line,
            **(_text(pair, transcript) if transcript else {}),
        }


def _text(pair: Pair, transcript: Transcript) -> Json:
    exchange = transcript.of(pair)
    said = exchange.question, _said(exchange.control), _said(exchange.candidate)
    return dict(zip(TEXT, said, strict=True))


def _said(turn: Turn | None) -> str | None:
    if turn is None or turn.speaker == "error":
        return None
    return "\n".join(filter(None, [turn.text, *turn.calls]))
