"""Measures readiness from the narrow columns of records, stored or not."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from switchgate.schemas.corpus import CLASSIFIER_VERSION, PROBABLY_INCOMPLETE
from switchgate.schemas.notice import Notice
from switchgate.schemas.readiness import (
    Advice,
    LogCoverage,
    MalformedLine,
    ModelFound,
    Readiness,
    SystemPromptFound,
)
from switchgate.schemas.source import MAX_EXAMPLES, Pull, Source
from switchgate.schemas.wording import counted
from switchgate.tasks.ingest.exclusions import Rule

MAX_LISTED = 20
OPENING_LENGTH = 60
FATES = ("duplicates", "malformed", "not_model_calls", "filtered")

# The flags that are worth a warning. Each text follows a count of records.
WARNINGS = {
    PROBABLY_INCOMPLETE: "probably incomplete, with over three times as many input tokens as the "
    "logged text explains. The logger may have left out turns, the system prompt or tools, so a "
    "replay would not be the same request.",
    "response_schema_missing": "whose answer was asked for under a JSON schema that the log does "
    "not hold, so a replay will not ask for JSON. Export whole traces, or log response_format.",
    "unread_fields": "with a field beside the messages that may have been sent, and is not "
    "replayed. `switchgate check --show 3` names it. Log the request as it was sent.",
    "tool_schema_missing": "with a call to a tool that the log does not define. Log the request's "
    "tools, or the replayed model will not be offered them.",
    "bare_text": "with bare text for input, read as one user message. Log the list of messages, "
    "in case there was a system prompt.",
    "vendor_reasoning": "with reasoning items in the history, which are dropped on replay.",
    "ambiguous_batch_id": "with an ambiguous custom_id, so no output was joined. Make ids unique, "
    "or name each batch's files alike, as in may_input.jsonl and may_output.jsonl.",
    "unreadable_time": "with a time that was left empty. It is unreadable, or is like 01/02/2026 "
    "where no other row tells the order. Write times year first, as in 2026-02-01T09:30:00Z.",
}

_REPLAYABLE = pl.col("reason").is_null()
_COUNTS = {"records": pl.len(), "replayable": _REPLAYABLE.sum()}
# All the spans of a trace file can lie on one line.
_PLACE = pl.concat_str(
    pl.format("{}:{}", "source", "line"), pl.format(" (span {})", "span_id"), ignore_nulls=True
)

# From the rows of some records to their system prompts.
SystemPrompts = Callable[[list[int]], dict[int, str | None]]


def measure(
    records: pl.LazyFrame,
    sources: Sequence[Source | Pull],
    texts: SystemPrompts,
    rules: Mapping[str, Rule],
) -> Readiness:
    """`records` has the narrow columns of a corpus, and `row`."""
    times = pl.col("timestamp")
    totals = _one_row(records, **_COUNTS, first_timestamp=times.min(), last_timestamp=times.max())
    fates = {fate: sum(getattr(source.tally, fate) for source in sources) for fate in FATES}
    files = [source for source in sources if isinstance(source, Source)]
    excluded, flagged = _counts(records, "reason"), _each_of(records.filter(_REPLAYABLE), "flags")
    models, prompts = _models(records), _commonest(records, "system_prompt_id", pl.col("row").min())
    return Readiness(
        classifier_version=CLASSIFIER_VERSION,
        lines=totals["records"] + sum(fates.values()),
        excluded={reason: excluded[reason] for reason in rules if reason in excluded} | excluded,
        coverage=coverage_of(records),
        formats=_counts(records, "format"),
        advice=list(_advice(records, rules)),
        malformed_lines=malformed_lines(files)[:MAX_EXAMPLES],
        models=[_model_found(**row) for row in models.head(MAX_LISTED).to_dicts()],
        distinct_models=len(models),
        system_prompts=_system_prompts(prompts.head(MAX_LISTED), texts),
        distinct_system_prompts=len(prompts),
        probably_incomplete=flagged.get(PROBABLY_INCOMPLETE, (0, ""))[0],
        warnings=list(_warnings(flagged)),
        **totals,
        **fates,
    )


def coverage_of(records: pl.LazyFrame) -> LogCoverage:
    shares = _one_row(
        records,
        structural=_REPLAYABLE.mean(),
        trace_identity=pl.col("trace_id").is_not_null().mean(),
        tool_schema=pl.col("tools_defined").mean(),
        production_output=pl.col("has_output").filter(_REPLAYABLE).mean(),
    )
    return LogCoverage(**shares)


def toml_string(text: str) -> str:
    """JSON's escapes are TOML's too, which also forbids a raw DEL."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _one_row(records: pl.LazyFrame, /, **figures: pl.Expr) -> dict[str, Any]:
    return records.select(**figures).collect().row(0, named=True)


def _commonest(records: pl.LazyFrame, column: str, *more: pl.Expr) -> pl.DataFrame:
    return _by_records(records.group_by(column).agg(*more, **_COUNTS), column)


def _by_records(groups: pl.LazyFrame, column: str) -> pl.DataFrame:
    return groups.sort("records", column, descending=[True, False], nulls_last=True).collect()


def _counts(records: pl.LazyFrame, column: str) -> dict[str, int]:
    return dict(_commonest(records, column).drop_nulls().select(column, "records").iter_rows())


def _each_of(records: pl.LazyFrame, column: str) -> dict[str, tuple[int, str]]:
    """For each name in a column of names, its count of records and the place of the first."""
    named = records.drop_nulls(column).select(pl.col(column).str.split(","), place=_PLACE)
    groups = named.explode(column).group_by(column).agg(pl.len(), pl.col("place").first())
    return {name: (count, place) for name, count, place in groups.collect().iter_rows()}


def _advice(records: pl.LazyFrame, rules: Mapping[str, Rule]) -> Iterator[Advice]:
    found = _each_of(records, "reasons")
    for reason, rule in rules.items():
        if reason in found:
            count, place = found[reason]
            yield Advice(
                reason=reason, records=count, example=place, means=rule.means, fix=rule.fix
            )


def _warnings(found: dict[str, tuple[int, str]]) -> Iterator[Notice]:
    for flag, text in WARNINGS.items():
        if flag in found:
            count, place = found[flag]
            yield Notice(code=flag, message=f"{counted(count, 'record')} {text} See {place}.")


def malformed_lines(sources: list[Source]) -> list[MalformedLine]:
    return [
        MalformedLine(source=f"{source.name}:{line}", cause=cause)
        for source in sources
        if not source.replaced
        for line, cause in source.tally.malformed_lines
    ]


def _models(records: pl.LazyFrame) -> pl.DataFrame:
    # Counted by pair first, since lists of names for each record would take 100 MB a million.
    pairs = records.group_by("served_model", "requested_model").agg(**_COUNTS)
    others = pl.col("requested_model").filter(pl.col("requested_model") != pl.col("model"))
    requested_as = others.unique().sort().head(MAX_LISTED)
    named = pairs.with_columns(model=pl.coalesce("served_model", "requested_model"))
    models = named.group_by("model").agg(pl.col(*_COUNTS).sum(), requested_as=requested_as)
    return _by_records(models, "model")


def _model_found(model: str | None, **figures: Any) -> ModelFound:
    return ModelFound(model=model, filter=model and f"model = {toml_string(model)}", **figures)


def _system_prompts(prompts: pl.DataFrame, texts: SystemPrompts) -> list[SystemPromptFound]:
    by_row = texts(prompts["row"].to_list())
    return [
        SystemPromptFound(
            id=id_,
            opening=opening_of(by_row.get(row)),
            records=records,
            replayable=replayable,
            filter=f'system_prompt = "{id_}"',
        )
        for id_, row, records, replayable in prompts.iter_rows()
    ]


def opening_of(text: str | None) -> str | None:
    return text and " ".join(text[: 4 * OPENING_LENGTH].split())[:OPENING_LENGTH]
