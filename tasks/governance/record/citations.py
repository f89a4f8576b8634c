"""The passages from chats that a person has accepted, and their place in the record."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.act import Citation
from switchgate.tasks.governance.journal import Journal
from switchgate.tasks.governance.record.chats import Passage, find_passages
from switchgate.tasks.governance.record.layout import Block, Section, Words, signed, tables

TITLES = {
    "alignment": "Benchmark alignment: where a test set came from",
    "calibration": "Judge calibration: the choice of a judge",
    "drift": "Label drift: annotators' disagreement",
    "regression": "Regression suite: known failures",
    "staleness": "Staleness: refreshing a benchmark",
}


def accept_passages(journal: Journal, export: Path, ids: Sequence[str], by: str) -> list[Passage]:
    """All or none. Only these passages are stored, and nothing else of the export."""
    found = {one.id: one for one in find_passages(export)}
    if unknown := [id_ for id_ in ids if id_ not in found]:
        raise InputError(
            f'{export} has no passage "{unknown[0]}". `switchgate record find` lists their ids.'
        )
    cited = {act.passage for act in journal.of(Citation)}
    new = [found[id_] for id_ in dict.fromkeys(ids) if id_ not in cited]
    journal.add(*(_citation(journal, one, by) for one in new))
    return new


def _citation(journal: Journal, passage: Passage, by: str) -> Citation:
    words = f'"{passage.quotation}" (the {passage.speaker}, in "{passage.conversation}")'
    return Citation(
        by=by,
        passage=passage.id,
        section=passage.section,
        said_on=passage.date,
        note_file=journal.keep_note(words),
    )


def with_citations(section: Section, journal: Journal, words: Words) -> Section:
    rows = [
        (act.said_on or "undated", words.note(act), signed(act))
        for act in journal.of(Citation)
        if act.section == section.id
    ]
    listed = tables(("Passages", ("Said on", "Quotation", "Accepted"), rows))
    return replace(section, blocks=[*section.blocks, Block("Decided in chats", tables=listed)])
