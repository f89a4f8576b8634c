"""The six checks that logged answers must pass to stand as the control's."""

from collections.abc import Callable, Iterator

import polars as pl

from switchgate.providers.catalog import catalog_name
from switchgate.schemas.base import Json
from switchgate.schemas.corpus import CLASSIFIER_VERSION
from switchgate.schemas.notice import ObservedCheck, Refusal
from switchgate.schemas.wording import counted, percent
from switchgate.store.scope import prompt_or_template
from switchgate.tasks.budget.proposal import Proposal

LEAST_OUTPUT_COVERAGE = 0.9
SHOWN = 4

# What is wrong, and its figures.
Failure = tuple[str, Json] | None


def observed_control(proposal: Proposal) -> Iterator[Refusal]:
    if proposal.snapshot.control_mode != "observed":
        return
    instead = proposal.monitor.command(
        "pilot" if proposal.snapshot.pilot else "run", "--control-mode", "replayed"
    )
    for name, check in CHECKS.items():
        if failure := check(proposal):
            message = f"{failure[0]} To generate the control's answers afresh, run {instead}."
            yield Refusal(
                code="observed_control",
                check=name,
                message=message,
                figures=failure[1],
                remedy={"run.control_mode": "replayed"},
            )


def other_models(proposal: Proposal) -> dict[str | None, int]:
    """The records in scope that were not served by exactly the control, counted by model."""
    entry = proposal.snapshot.control.entry
    counts = proposal.records.group_by("model").len().sort("len", "model", descending=True)
    ours = (entry.model, *entry.aliases)
    return {model: count for model, count in counts.iter_rows() if model not in ours}


def _zero_retention(proposal: Proposal) -> Failure:
    if not proposal.monitor.zero_retention:
        return None
    return "The Monitor has zero_retention on, so no logged answer is stored.", {}


def _classifier_version(proposal: Proposal) -> Failure:
    version = proposal.corpus.classifier_version
    if version >= CLASSIFIER_VERSION:
        return None
    message = (
        f"Part of the corpus has classifier version {version}, not {CLASSIFIER_VERSION}. Either "
        f"mode needs {proposal.monitor.command('ingest', '--reingest')} first."
    )
    return message, {"version": version, "required": CLASSIFIER_VERSION}


def _sample(proposal: Proposal) -> Failure:
    sample = proposal.snapshot.sample
    usable = sum(stratum.available for stratum in sample.strata)
    if usable >= sample.requested:
        return None
    message = f"The sample needs {sample.requested:,} usable logged answers; there are {usable:,}."
    return message, {"usable": usable, "sample_size": sample.requested}


def _model_match(proposal: Proposal) -> Failure:
    entry = proposal.snapshot.control.entry
    known = {name: catalog_name(name, entry) for name in (entry.model, *entry.aliases)}
    if len({model for model in known.values() if model}) > 1:
        names = ", ".join(f"{name} as {model}" for name, model in known.items() if model)
        message = f"The control's aliases name different models: the price catalog knows {names}."
        return f"{message} Remove the alias that is not the control.", {"aliases": known}
    if not (others := other_models(proposal)):
        return None
    total, records = sum(others.values()), proposal.records.height
    found = ", ".join(f"{name or 'no model named'} {n:,}" for name, n in [*others.items()][:SHOWN])
    message = f'{total:,} of {records:,} records were not served by "{entry.model}" ({found}).'
    figures = {"records": records, "others": {name or "": n for name, n in others.items()}}
    return " ".join([message, *_model_fixes(proposal, others)]), figures


def _model_fixes(proposal: Proposal, others: dict[str | None, int]) -> Iterator[str]:
    entry = proposal.snapshot.control.entry
    if None in others:
        yield f'If those that name none were, set assume_model = "{entry.model}" under [traffic].'
    ours = catalog_name(entry.model, entry)
    if same := [name for name in others if name and ours and catalog_name(name, entry) == ours]:
        yield f'If "{same[0]}" is the same model, add it to the control\'s aliases.'
    for name in (entry.model, *entry.aliases):
        if _fills_sample(proposal, pl.col("model") == name):
            yield f'The filter model = "{name}" under [traffic] would pass.'
            return


def _system_prompt(proposal: Proposal) -> Failure:
    records = proposal.records
    if mixed := records.filter(~pl.col("system_separate")).height:
        message = (
            f"{counted(mixed, 'record has', 'records have')} a system message among the turns."
        )
        return message, {"not_separate": mixed}
    id_ = prompt_or_template(proposal.corpus, proposal.monitor.traffic)
    counts = records.group_by(id=id_).len().sort("len", "id", descending=True)
    if counts.height <= 1:
        return None
    commonest, count = counts.row(0)
    message = (
        f"The records have {counts.height:,} different system prompts; the commonest is in "
        f"{count:,} of {records.height:,}. If they are versions of one template, set a "
        "system_prompt_pattern that all match."
    )
    if _fills_sample(proposal, id_ == commonest):
        message += f' The filter system_prompt = "{commonest}" under [traffic] would pass.'
    return message, {"system_prompts": counts.height}


def _output_coverage(proposal: Proposal) -> Failure:
    answered, records = int(proposal.records["has_output"].sum()), proposal.records.height
    if not records or answered / records >= LEAST_OUTPUT_COVERAGE:
        return None
    message = (
        f"{answered:,} of {records:,} replayable records ({percent(answered / records)}) have a "
        f"usable logged answer, and {percent(LEAST_OUTPUT_COVERAGE)} must. Log every response."
    )
    return message, {"coverage": answered / records, "required": LEAST_OUTPUT_COVERAGE}


def _fills_sample(proposal: Proposal, kept: pl.Expr) -> bool:
    return proposal.records.filter(kept, "has_output").height >= proposal.snapshot.sample.requested


CHECKS: dict[ObservedCheck, Callable[[Proposal], Failure]] = {
    "zero_retention": _zero_retention,
    "classifier_version": _classifier_version,
    "sample": _sample,
    "model_match": _model_match,
    "system_prompt": _system_prompt,
    "output_coverage": _output_coverage,
}
