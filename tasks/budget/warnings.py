"""What a reader should know before a Run, and again beside its verdict. None of it refuses."""

from collections.abc import Callable, Iterable, Iterator

import polars as pl

from switchgate.providers.makers import maker_of
from switchgate.schemas.corpus import PROBABLY_INCOMPLETE
from switchgate.schemas.model import Model
from switchgate.schemas.notice import Notice
from switchgate.schemas.prompt import BYTES_PER_TOKEN, prompt_bytes, tools_of
from switchgate.schemas.sample import BLIND_SPOT_TRAFFIC, FEWEST_RECENT, MANY_STEPS, MAX_STEPS
from switchgate.schemas.wording import counted, first_few, percent
from switchgate.store.scope import template_versions
from switchgate.tasks.budget.dates import retiring_models
from switchgate.tasks.budget.gates.observed import other_models
from switchgate.tasks.budget.proposal import Proposal
from switchgate.tasks.ingest.corpus.state import load_sources
from switchgate.tasks.ingest.pulls import pull_failures
from switchgate.tasks.ingest.readiness import WARNINGS, malformed_lines

# Under each of these, a replay may not be the request that production answered.
UNFAITHFUL = (
    *(PROBABLY_INCOMPLETE, "tool_schema_missing", "response_schema_missing"),
    *("unread_fields", "bare_text"),
)
DIMENSIONS = {"category": "category", "model": "model", "system_prompt_id": "system prompt"}


def standing_warnings(proposal: Proposal, of_extensions: Iterable[Notice]) -> list[Notice]:
    """Those that stay true of the Run, and are frozen with it."""

    def told(*checks: Callable[[Proposal], Iterator[Notice]]) -> list[Notice]:
        return [notice for check in checks for notice in check(proposal)]

    return [
        *told(unlogged_control, _unread_lines, _failed_pulls, dated_sample, _partial_requests),
        *told(_other_models, _assumed_model, _scope_since_search),
        *told(_same_vendor, _control_vendor, _related_judges, _other_server, _cut_prompts),
        *told(_lost_thinking, retiring_models),
        *of_extensions,
        *told(_set_aside, _broken_tasks, _single_steps),
    ]


def unlogged_control(proposal: Proposal) -> Iterator[Notice]:
    """A wrong control makes the whole Run answer a question that nobody has."""
    control, others = proposal.snapshot.control, _named_otherwise(proposal)
    if others and not _names_control(proposal):
        named = first_few([f'"{name}" ({count:,})' for name, count in others.items()], 3)
        yield Notice(
            code="other_model",
            message=f'No logged call in scope names the control\'s model, "{control.entry.model}". '
            f"The logs name {named}. If that is what serves today, make it the control. If it is "
            f"the same model, add it to the aliases of {control.name}.",
            leads=True,
        )


def _named_otherwise(proposal: Proposal) -> dict[str, int]:
    """Under observed control a gate refuses these, and a verification is about them."""
    is_told = proposal.snapshot.control_mode == "replayed" and not proposal.snapshot.verifies
    others = other_models(proposal) if is_told else {}
    return {name: count for name, count in others.items() if name}


def _names_control(proposal: Proposal) -> bool:
    is_control = pl.col("model", "requested_model").is_in(proposal.snapshot.control.ids)
    return not proposal.records.filter(pl.any_horizontal(is_control)).is_empty()


def _other_models(proposal: Proposal) -> Iterator[Notice]:
    if (others := _named_otherwise(proposal)) and _names_control(proposal):
        yield Notice(
            code="other_model",
            message=f"{sum(others.values()):,} of {proposal.records.height:,} records in scope "
            f'name another model than the control, "{proposal.snapshot.control.entry.model}": most '
            f'name "{next(iter(others))}". The verdict compares with the control only.',
        )


def _assumed_model(proposal: Proposal) -> Iterator[Notice]:
    assumed = proposal.monitor.traffic.assume_model
    unnamed = pl.col("served_model").is_null() & pl.col("requested_model").is_null()
    if assumed and (count := proposal.records.filter(unnamed).height):
        yield Notice(
            code="assumed_model",
            message=f"{count:,} of {proposal.records.height:,} records in scope name no model. "
            f'That "{assumed}" served them is stated in the Monitor file, not in the log.',
        )


def _scope_since_search(proposal: Proposal) -> Iterator[Notice]:
    """The ladder keeps the search's shares, and a confirmation measures them again."""
    snapshot = proposal.snapshot
    rungs = snapshot.ladder.rungs if snapshot.ladder else []
    shares = [(one.name, one.share, snapshot.route(one.name).share) for one in rungs]
    changed = [
        f"{name} moved {percent(then)} of it then and moves {percent(today)} now"
        for name, then, today in shares
        if percent(then) != percent(today)
    ]
    if changed:
        model = proposal.monitor.traffic.model
        left = f' Calls that have already moved from "{model}" are outside the model filter.'
        yield Notice(
            code="scope_changed",
            message="The traffic in scope has changed since the search: "
            f"{first_few(changed, 3)}.{left if model else ''}",
        )


def _set_aside(proposal: Proposal) -> Iterator[Notice]:
    drawn = "drawn record" if proposal.snapshot.sample.unit == "call" else "drawn task"
    for reason, count in proposal.snapshot.sample.set_aside.items():
        yield Notice(
            code="set_aside",
            message=f"{counted(count, drawn)} set aside, as each {reason}. The verdict "
            "does not speak for such traffic.",
        )


def _single_steps(proposal: Proposal) -> Iterator[Notice]:
    if with_tools := sum(bool(tools_of(one)) for _, one in proposal.prompts):
        compared = "the Run compares single next steps, not whole tasks."
        if proposal.snapshot.sample.unit == "task":
            compared = (
                "each step is replayed from its logged history. The Run cannot see whether the "
                "candidate would recover from a lost step, or where another sound step would lead."
            )
        elif proposal.snapshot.coverage.steps_per_task >= MANY_STEPS:
            compared += ' To count the tasks with a lost step, set unit = "task" under [contract].'
        yield Notice(
            code="single_steps",
            message=f"{with_tools} of {len(proposal.prompts)} prompts offer tools. Tools are never "
            f"executed, so {compared}",
        )


def _broken_tasks(proposal: Proposal) -> Iterator[Notice]:
    if broken := proposal.snapshot.coverage.broken_tasks:
        yield Notice(
            code="broken_tasks",
            message=f"{counted(broken, 'task has', 'tasks have')} a step that cannot be replayed "
            f"or is out of scope, or more than {MAX_STEPS} steps. Such a task is left out whole, "
            f"and the verdict does not speak for it. {proposal.monitor.command('readiness')} says "
            "why records cannot be replayed.",
        )


def _unread_lines(proposal: Proposal) -> Iterator[Notice]:
    sources = load_sources(proposal.home, proposal.monitor.name)
    if examples := malformed_lines(sources):
        count, first = sum(source.tally.malformed for source in sources), examples[0]
        yield Notice(
            code="malformed_lines",
            message=f"{counted(count, 'line')} of the logs could not be read, and took no part. "
            f"The first is {first.source}: {first.cause}.",
        )


def _partial_requests(proposal: Proposal) -> Iterator[Notice]:
    flagged = proposal.records["flags"].drop_nulls().str.split(",")
    for flag in UNFAITHFUL:
        if count := int(flagged.list.contains(flag).sum()):
            message = f"The scope holds {counted(count, 'record')} {WARNINGS[flag]}"
            yield Notice(code=flag, message=message)


def _lost_thinking(proposal: Proposal) -> Iterator[Notice]:
    """Release 0.1.0 stored only the name of such a setting."""
    names = {"thinking", "thinking_budget"}
    lost = sum(
        not one.thinking and not names.isdisjoint(one.left_out) for _, one in proposal.prompts
    )
    if lost:
        yield Notice(
            code="thinking_lost",
            message=f"{lost} of {len(proposal.prompts)} prompts had a thinking setting whose value "
            "is not in the corpus, so they are replayed without it. To read it from the logs, run "
            f"{proposal.monitor.command('ingest', '--reingest')}.",
        )


def _failed_pulls(proposal: Proposal) -> Iterator[Notice]:
    yield from pull_failures(proposal.home, proposal.monitor)


def dated_sample(proposal: Proposal) -> Iterator[Notice]:
    """A long history drowns what production does now, and the sample follows the history."""
    records = proposal.records
    times = records["timestamp"].drop_nulls()
    if times.len() <= FEWEST_RECENT:
        return
    time = pl.col("timestamp")
    edge = pl.min_horizontal(time.max() - pl.duration(days=1), time.top_k(FEWEST_RECENT).min())
    versions = template_versions(proposal.corpus, proposal.monitor.traffic)
    recent = records.select("timestamp", *DIMENSIONS).filter(time >= edge)
    for column, what in DIMENSIONS.items():
        shares = recent[column].drop_nulls().value_counts(sort=True, normalize=True)
        for id_, share in shares.filter(pl.col("proportion") > BLIND_SPOT_TRAFFIC).rows():
            overall = (records[column] == id_).sum() / records.height
            if overall < share / 3 and id_ not in versions:
                yield Notice(
                    code="dated_sample",
                    message=f'The {what} "{id_}" is in {percent(share)} of the newest traffic but '
                    f"{percent(overall)} of the scope, which the sample follows. To decide on "
                    "today's traffic, set since or window under [traffic].",
                )


def _same_vendor(proposal: Proposal) -> Iterator[Notice]:
    snapshot = proposal.snapshot
    if reason := snapshot.same_vendor_reason:
        until = (
            " So the evidence is at most moderate until each of them has passed "
            f"{proposal.monitor.command('calibrate', 'SET.jsonl')}."
        ) * any(map(snapshot.has_unproven_kin, snapshot.routes))
        yield Notice(
            code="same_vendor",
            message="The judges may share a maker with the models that they judge. The reason "
            f'given: "{reason}" Models of one maker tend to favour each other and to overlook the '
            f"same faults, so these judges may miss losses that others would see.{until}",
        )


def _control_vendor(proposal: Proposal) -> Iterator[Notice]:
    snapshot = proposal.snapshot
    if snapshot.allow_control_vendor and not snapshot.same_vendor_reason:
        kin = [judge.name for judge in snapshot.judges if judge.vendor == snapshot.control.vendor]
        yield Notice(
            code="control_vendor",
            message="allow_control_vendor is on. Judges from the control's maker, who may favour "
            f"its answers: {', '.join(kin) or 'none seated'}.",
        )


def _related_judges(proposal: Proposal) -> Iterator[Notice]:
    """A declared vendor seats a judge, whatever its model's id suggests."""
    snapshot = proposal.snapshot
    for candidate in () if snapshot.same_vendor_reason else snapshot.candidates:
        panel = snapshot.panel_of(candidate)
        sides = [candidate] if snapshot.allow_control_vendor else [candidate, snapshot.control]
        doubts = [
            f"{judge.name} seems to share its maker with {side.name}"
            for judge in panel
            for side in sides
            if _origin(judge) == _origin(side)
        ]
        if len({judge.entry.model for judge in panel}) < len(panel):
            doubts.append("one model has more than one seat")
        if doubts:
            yield Notice(
                code="related_judges",
                message=f"The panel of {candidate.name} may not be independent. By the models' "
                f"ids, {', and '.join(doubts)}.",
            )


def _origin(model: Model) -> str:
    return maker_of(model.entry.model) or model.entry.model


def _other_server(proposal: Proposal) -> Iterator[Notice]:
    snapshot = proposal.snapshot
    for candidate in () if "model" in snapshot.contract.variable else snapshot.candidates:
        if candidate.base_url != snapshot.control.base_url:
            yield Notice(
                code="other_server",
                message=f"The contract does not test the model, yet {candidate.name} is served at "
                "another address than the control. Whatever differs between the two counts too.",
            )


def _cut_prompts(proposal: Proposal) -> Iterator[Notice]:
    sizes = [prompt_bytes(prompt) / BYTES_PER_TOKEN for _, prompt in proposal.prompts]
    for model in proposal.snapshot.replayed:
        if model.context_tokens and (count := sum(size > model.context_tokens for size in sizes)):
            yield Notice(
                code="context_window",
                message=f"{count} of {len(sizes)} prompts seem longer than the "
                f"{model.context_tokens:,} tokens that {model.name} can read. Its host will reject "
                "them or, as Ollama does, cut them in silence. If it can read more, set its "
                "context_tokens.",
            )
