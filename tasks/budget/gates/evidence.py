"""Gates on the corpus and the sample: is there enough of the right evidence?"""

from collections import Counter
from collections.abc import Iterator

from switchgate.schemas.category import UNCATEGORIZED, category_id
from switchgate.schemas.corpus import CLASSIFIER_VERSION
from switchgate.schemas.errors import suggest
from switchgate.schemas.monitor import STORAGE_SETTINGS
from switchgate.schemas.notice import Refusal
from switchgate.schemas.sample import BLIND_SPOT_SAMPLE, BLIND_SPOT_TRAFFIC, MIN_SAMPLE, Stratum
from switchgate.schemas.wording import counted, percent
from switchgate.store.scope import categorized
from switchgate.tasks.budget.proposal import Proposal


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
            message=f"The sample is {counted(size, 'prompt')}, and no verdict rests on fewer than "
            f"{MIN_SAMPLE}. {fix} to {MIN_SAMPLE} or more.",
            figures={"sample_size": size, "minimum": MIN_SAMPLE},
        )


def enough_records(proposal: Proposal) -> Iterator[Refusal]:
    sample, coverage = proposal.snapshot.sample, proposal.snapshot.coverage
    set_aside = sum(sample.set_aside.values())
    # A shortfall of logged answers alone is for observed control's own check to report.
    is_replayed = proposal.snapshot.control_mode == "replayed"
    is_part = proposal.snapshot.draws_on_a_part
    usable = sample.size if is_replayed or is_part else coverage.replayable - set_aside
    if usable >= sample.requested:
        return
    fix = "Ingest more traffic"
    if sample.extends:
        fix = "An extension draws only on the first Run's records. Start a new Run"
    elif not coverage.records:
        fix = f"Ingest the traffic first, with {proposal.monitor.command('ingest')}"
    elif coverage.in_scope < coverage.records:
        fix += ", or widen the filters under [traffic]"
    if usable >= MIN_SAMPLE:
        fix += f", or ask for {proposal.snapshot.size_option} {usable}"
    part = " in the categories that move" if is_part else ""
    part = " in the half that a search may use" if proposal.snapshot.search else part
    yield Refusal(
        code="corpus_too_small",
        message=f"The sample needs {sample.requested:,} records and {usable:,} can be replayed"
        f"{part} ({coverage.records:,} stored, {coverage.in_scope:,} in scope). {fix}.",
        figures={"usable": usable, "sample_size": sample.requested},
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


def critical_reserves(proposal: Proposal) -> Iterator[Refusal]:
    sample = proposal.snapshot.sample
    yield from (_unfilled(stratum) for stratum in sample.strata if stratum.is_short)
    reserved = {stratum.id: stratum.size for stratum in sample.strata if stratum.critical}
    if sample.size > max(sample.requested, MIN_SAMPLE * (not reserved)):
        needs = ", ".join(f"{id_} {size}" for id_, size in reserved.items())
        rest = (
            "a first look at each candidate's traffic"
            if sample.is_sequential
            else "one prompt for each other stratum"
        )
        what = (
            f"The critical reserves ({needs}) and {rest} need" if needs else f"For {rest} it needs"
        )
        yield Refusal(
            code="critical_evidence" if reserved else "sample_too_small",
            message=f"{what} {sample.size} prompts, and the sample is {sample.requested}. Ask for "
            f"{proposal.snapshot.size_option} {sample.size} or more"
            f"{', or raise allowed_critical_loss' * bool(reserved)}.",
            figures={"needed": sample.size, "sample_size": sample.requested, "reserves": reserved},
        )


def _unfilled(stratum: Stratum) -> Refusal:
    worth = ""
    if stratum.conversation_factor > 1:
        worth = f", worth {stratum.effective_size:.1f} as they share conversations"
    return Refusal(
        code="critical_evidence",
        message=f'The critical category "{stratum.id}" needs {stratum.required} separate prompts '
        f"and has {stratum.size}{worth}. Ingest more of its traffic, widen its rule, or raise "
        "allowed_critical_loss.",
        figures={
            "category": stratum.id,
            "required": stratum.required,
            "available": stratum.available,
            "effective": stratum.effective_size,
        },
    )


def no_blind_spot(proposal: Proposal) -> Iterator[Refusal]:
    sampled = Counter(draw.category for draw in proposal.prompts.draws)
    # A benchmark has a gate of its own for this, under the policy's thresholds.
    is_drawn = sampled and not proposal.snapshot.sample.benchmark
    moved = [one for one in proposal.categories if proposal.snapshot.asked_on(one.id)]
    for category in moved if is_drawn else []:
        share = sampled[category.id] / sampled.total()
        if category.share > BLIND_SPOT_TRAFFIC and share < BLIND_SPOT_SAMPLE:
            fix = "Ask for a larger sample"
            if category.replayable < BLIND_SPOT_TRAFFIC * proposal.records.height:
                fix = f"Make it replayable ({proposal.monitor.command('readiness')} says how)"
            yield Refusal(
                code="blind_spot",
                message=f'"{category.id}" is {percent(category.share)} of the traffic in scope but '
                f"{percent(share)} of the sample, and {category.replayable:,} of its "
                f"{category.records:,} records can be replayed. {fix}, or list it in "
                "exclude_categories so that the verdict does not speak for it.",
                figures={
                    "category": category.id,
                    "traffic_share": category.share,
                    "sample_share": share,
                },
            )
