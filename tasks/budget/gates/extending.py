"""Gates on an extension: only an undecided sequential Run goes on, and only on the same terms."""

from collections.abc import Iterator
from pathlib import Path

from switchgate.schemas.base import Json
from switchgate.schemas.errors import InputError, RunRefused
from switchgate.schemas.model import Model
from switchgate.schemas.notice import Refusal
from switchgate.schemas.rows import Draw
from switchgate.schemas.run_modes import Sequel, extended_run
from switchgate.schemas.snapshot import Snapshot
from switchgate.store.history import differences, extension_of
from switchgate.store.runs import DECISION, Run
from switchgate.tasks.budget.proposal import Proposal


def monitor_to_extend(earlier: Run, sample_size: int, file: Path | str | None) -> Sequel:
    """The Monitor as the extension uses it. Most refusals come here, before anything is drawn."""
    if refusals := list(_as_refusals(earlier, _not_extendable(earlier))):
        raise RunRefused(refusals)
    snapshot = earlier.snapshot()
    if sample_size <= snapshot.sample.requested:
        raise InputError(
            f"Run {earlier.id} could already use {snapshot.sample.requested:,} prompts. The sample "
            "size counts those too, so give a larger one."
        )
    if not file and not Path(snapshot.monitor_file).exists():
        raise InputError(
            f"Run {earlier.id} began with {snapshot.monitor_file}, which is not here. Go to its "
            "folder, or name the file with --monitor."
        )
    path = file or snapshot.monitor_file
    return Sequel.load(path, snapshot, sample_size, snapshot.ladder, earlier_run=earlier.id)


def same_terms(proposal: Proposal) -> Iterator[Refusal]:
    if run_id := extended_run(proposal.monitor):
        earlier = Run(proposal.home, run_id)
        yield from _as_refusals(earlier, _not_extendable(earlier))
        yield from _as_refusals(earlier, _changes(earlier, proposal))


def _as_refusals(earlier: Run, causes: Iterator[str]) -> Iterator[Refusal]:
    for cause in causes:
        message = f"Run {earlier.id} cannot be extended. {cause}"
        yield Refusal(code="cannot_extend", message=message, figures={"run_id": earlier.id})


def _not_extendable(run: Run) -> Iterator[str]:
    if verified := run.snapshot().verifies:
        yield f"It is a verification. Run `switchgate verify {verified}` with a larger sample."
    elif not run.snapshot().sample.is_sequential:
        yield (
            "Its size was fixed, and adding to such a Run would raise its error rate. "
            f"`switchgate show {run.id}` gives the Run that would settle it."
        )
    elif DECISION not in run.files():
        yield f"It has not ended. Go on with `switchgate resume {run.id}`."
    elif run.row().purged_at:
        yield "It was purged. Start a new Run."
    elif later := extension_of(run):
        command = "extend" if DECISION in later.files() else "resume"
        yield f"Run {later.id} has already carried it on. Use `switchgate {command}` on that one."
    elif not ((stop := run.decision().stop) and stop.undecided):
        yield f"More prompts would change none of its verdicts. See `switchgate show {run.id}`."


def _changes(earlier: Run, proposal: Proposal) -> Iterator[str]:
    then, now = earlier.snapshot(), proposal.snapshot
    changed = differences(then, now)
    if not changed and then.contract_hash != now.contract_hash:
        changed = ["monthly_volume or the calibrated recall differs"]
    changed += [
        f"{name} differs" for name, was in _setup(then).items() if _setup(now).get(name) != was
    ]
    # Another suite is asked anew, which would give what regressed a second chance.
    decided = earlier.decision().candidates
    if then.suite != now.suite and any(
        one.regressions and one.verdict == "hold" for one in decided
    ):
        changed.append("the regression suite differs, and a candidate was held under the old one")
    records = [draw.record for draw in earlier.rows(Draw)]
    if not changed and records != [
        draw.record for draw in proposal.prompts.drawn.draws[: len(records)]
    ]:
        changed = ["some of its records can no longer be sent"]
    if changed:
        yield f"Since then, {'; '.join(changed)}. Undo that, or start a new Run."


def _setup(snapshot: Snapshot) -> Json:
    """All else that the two Runs must share for their pairs to count together."""
    return {
        "the Monitor's name": snapshot.monitor,
        "zero_retention": snapshot.zero_retention,
        "the control": _answering(snapshot.control),
        "the judge prompt": (snapshot.judge_prompt, snapshot.vote_rule),
        **{f"the route {one.name}": one.written() for one in snapshot.routes},
        **{f"the candidate {one.name}": _answering(one) for one in snapshot.candidates},
        **{
            f"the panel of {one.name}": [(j.name, j.identity()) for j in snapshot.panel_of(one)]
            for one in snapshot.candidates
        },
    }


def _answering(model: Model) -> tuple[object, ...]:
    return model.identity(), model.entry.max_output_tokens, model.price
