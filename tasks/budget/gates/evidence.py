"""Gates on the corpus and the sample: is there enough of the right evidence?"""

from collections.abc import Iterator

from switchgate.schemas.category import UNCATEGORIZED, category_id
from switchgate.schemas.corpus import CLASSIFIER_VERSION
from switchgate.schemas.errors import suggest
from switchgate.schemas.monitor import STORAGE_SETTINGS
from switchgate.schemas.notice import Refusal
from switchgate.schemas.sample import MIN_SAMPLE
from switchgate.schemas.wording import counted
from switchgate.store.scope import categorized
from switchgate.tasks.budget.proposal import Proposal

# Of the usual call's task. Below this, only the odd retry shares a trace.
FEWEST_STEPS = 1.2


def current_corpus(proposal: Proposal) -> Iterator[Refusal]:
    corpus, stored_as = proposal.corpus, proposal.monitor.storage_hash()
    fix = f"Read the sources again with {proposal.monitor.command('ingest', '--reingest')}."
    if old := [part for part in corpus.parts if part.classifier_version < CLASSIFIER_VERSION]:
        yield Refusal(
            code="reingest_required",
            message=f"{counted(sum(part.rows for part in old), 'record')} came from classifier "
            f"version {corpus.classifier_version}, and a Run needs version {CLASSIFIER_VERSION}. "
            f"What that version lost is not in the stored rows. {fix}",
            figures={"version": corpus.classifier_version, "required": CLASSIFIER_VERSION},
        )
    if records := sum(part.rows for part in corpus.parts if part.storage_hash != stored_as):
        yield Refusal(
            code="reingest_required",
            message=f"{counted(records, 'record')} came in under other {STORAGE_SETTINGS} "
            f"than the Monitor has now. {fix}",
            figures={"records": records},
        )


def least_sample(proposal: Proposal) -> Iterator[Refusal]:
    size = proposal.snapshot.sample.requested
    fix = "Top the benchmark up" if proposal.snapshot.sample.benchmark else "Set sample_size"
    if size < MIN_SAMPLE:
        yield Refusal(
            code="sample_too_small",
            message=f"The sample is {counted(size, proposal.snapshot.sample.noun)}, and no verdict "
            f"rests on fewer than {MIN_SAMPLE}. {fix} to {MIN_SAMPLE} or more.",
            figures={"sample_size": size, "minimum": MIN_SAMPLE},
            remedy={} if proposal.snapshot.sample.benchmark else {"run.sample_size": MIN_SAMPLE},
        )


def enough_records(proposal: Proposal) -> Iterator[Refusal]:
    sample, coverage = proposal.snapshot.sample, proposal.snapshot.coverage
    set_aside = sum(sample.set_aside.values())
    # A shortfall of logged answers alone is for observed control's own check to report.
    is_replayed = proposal.snapshot.control_mode == "replayed"
    is_part = proposal.snapshot.draws_on_a_part
    by_task = sample.unit == "task"
    replayable = coverage.replayable - coverage.without_truth - set_aside
    usable = sample.size if is_replayed or is_part or by_task else replayable
    if usable >= sample.requested:
        return
    fix = "Ingest more traffic"
    if sample.extends:
        fix = "An extension draws only on the first Run's records. Start a new Run"
    elif not coverage.records:
        fix = f"Ingest the traffic first, with {proposal.monitor.command('ingest')}"
    elif coverage.without_truth:
        fix = (
            f"{counted(coverage.without_truth, 'record has', 'records have')} no known answer at "
            f'"{proposal.snapshot.truth_field}". Check truth_field, or ingest more that have one'
        )
    elif coverage.in_scope < coverage.records:
        fix += ", or widen the filters under [traffic]"
    if usable >= MIN_SAMPLE:
        fix += f", or ask for {proposal.snapshot.size_option} {usable}"
    part = " in the categories that move" if is_part else ""
    part = " in the half that a search may use" if proposal.snapshot.search else part
    stored = counted(coverage.records, "record") if by_task else f"{coverage.records:,}"
    needed = counted(sample.requested, "whole task" if by_task else "record")
    yield Refusal(
        code="corpus_too_small",
        message=f"The sample needs {needed} and {usable:,} can be replayed"
        f"{part} ({stored} stored, {coverage.in_scope:,} in scope). {fix}.",
        figures={"usable": usable, "sample_size": sample.requested},
        remedy={"run.sample_size": usable} if usable >= MIN_SAMPLE else {},
    )


def active_critical_categories(proposal: Proposal) -> Iterator[Refusal]:
    known = {category.id: category for category in proposal.categories}
    for id_ in proposal.monitor.contract.critical:
        if id_ not in known:
            message = f"is no category of this Monitor. {suggest(id_, known)} Or declare it."
        elif known[id_].status == "proposed":
            command = proposal.monitor.command("categories activate", id_, "--by", "NAME")
            message = f"is only proposed. A person must run {command}."
        else:
            continue
        yield Refusal(
            code="category_not_active",
            message=f'The contract names "{id_}" as critical, but it {message}',
            figures={"category": id_, "records": known[id_].records if id_ in known else 0},
        )


def exclusions_exist(proposal: Proposal) -> Iterator[Refusal]:
    """After a slip of the pen, traffic that was meant to stay at home would be sent to hosts."""
    monitor = proposal.monitor
    if not (excluded := {category_id(name) for name in monitor.traffic.exclude_categories}):
        return
    found = categorized(proposal.corpus, monitor).select("category").unique().collect()
    known = {*found["category"], *monitor.categories, UNCATEGORIZED}
    for id_ in sorted(excluded - known) if found.height else []:
        yield Refusal(
            code="category_not_active",
            message=f'exclude_categories names "{id_}", which is no category. '
            f"{suggest(id_, known)} If it has no traffic yet, declare it under [categories].",
            figures={"category": id_},
        )


def tasks_exist(proposal: Proposal) -> Iterator[Refusal]:
    """Single calls under the name of tasks would give false comfort."""
    snapshot = proposal.snapshot
    is_asked = snapshot.sample.unit == "task" and proposal.records.height
    if is_asked and snapshot.coverage.steps_per_task < FEWEST_STEPS:
        yield Refusal(
            code="no_tasks",
            message='The contract sets unit = "task", but hardly any calls in scope share a '
            'trace_id or a conversation_id. Log one of them, or set unit = "call".',
            remedy={"contract.unit": "call"},
        )
