"""Reads a rubric file: the scale, the meaning of agreement, and the wording of each dimension."""

import tomllib
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import Field, ValidationError

from switchgate.schemas.base import Shape
from switchgate.schemas.category import category_id
from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.benchmark import (
    MEANINGS,
    OWN_COLUMNS,
    AgreementRule,
    Rubric,
    Scale,
    dimension_id,
)
from switchgate.schemas.monitor_file import read_text_file
from switchgate.tasks.governance.journal import Journal

FORM = (
    f"A rubric has scale = [LOW, HIGH], an agreement ({MEANINGS}), and a table [dimensions] with "
    "a text for each that says what its scores mean."
)


class RubricFile(Shape):
    scale: tuple[float, float]
    agreement: str
    instructions: str = ""
    dimensions: dict[str, Annotated[str, Field(min_length=1)]] = Field(min_length=1, max_length=50)


class Wording(NamedTuple):
    instructions: str
    dimensions: dict[str, str]


def keep_rubric(journal: Journal, path: Path) -> Rubric:
    written = _parse(path)
    try:
        meaning, scale = AgreementRule.read(written.agreement), Scale(*written.scale)
        dimensions = {dimension_id(name): text for name, text in written.dimensions.items()}
        _check(meaning, scale, list(written.dimensions))
    except InputError as fault:
        raise InputError(f"{path}: {fault}") from None
    kept = written.model_copy(update={"dimensions": dimensions, "agreement": str(meaning)})
    wording = journal.keep("rubrics", kept.model_dump_json().encode())
    return Rubric(dimensions=list(dimensions), scale=scale, agreement=meaning, wording_file=wording)


def wording_of(journal: Journal, rubric: Rubric) -> Wording:
    kept = RubricFile.model_validate_json(journal.read(rubric.wording_file))
    return Wording(kept.instructions, kept.dimensions)


def _parse(path: Path) -> RubricFile:
    try:
        tables = tomllib.loads(read_text_file(path, "rubric"))
        return RubricFile.model_validate({key.lower(): value for key, value in tables.items()})
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}. {FORM}") from None
    except ValidationError as error:
        detail = error.errors()[0]
        key = ".".join(map(str, detail["loc"]))
        raise InputError(f"{path}: {key}: {detail['msg']}. {FORM}") from None


def _check(meaning: AgreementRule, scale: Scale, names: list[str]) -> None:
    ids = [category_id(name) for name in names]
    if scale.low >= scale.high:
        raise InputError("scale must give the lowest score first, as in [1, 5].")
    if meaning.holds(scale.low, scale.high):
        raise InputError(f"under {meaning}, all scores from {scale} agree. Choose another meaning.")
    if len(set(ids)) < len(ids):
        raise InputError("two dimensions differ only in letter case or spacing. Rename one.")
    for name in sorted(set(ids) & set(OWN_COLUMNS)):
        raise InputError(f'"{name}" is a column of every score sheet. Rename that dimension.')
