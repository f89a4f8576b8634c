"""The judge stage: each pair's outcome, and every reply of the judges."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, filterfalse
from operator import attrgetter

from switchgate.gateway.running import paid_stage
from switchgate.progress import progress
from switchgate.schemas.rows import Draw, Judgment, JudgmentText, Pair, PanelCheck, UnreadPair
from switchgate.schemas.snapshot import Snapshot
from switchgate.schemas.tables import RunFileRow
from switchgate.store.runs import Run
from switchgate.tasks.engine.engine import Engine, engine_for
from switchgate.tasks.engine.panel import try_seated_judges


def run_judge_trials(run: Run) -> None:
    if Pair.FILE not in run.files():
        with paid_stage(run) as dispatcher:
            dispatcher.wait(try_seated_judges(dispatcher.gateway, run.snapshot()))


def run_panel_check(run: Run) -> None:
    """An engine checks the panels as it starts."""
    if Pair.FILE not in run.files():
        label = "Checking the judges" if run.snapshot().panels else "Trying the models"
        with progress(label), engine_for(run):
            pass


def judge_pairs(run: Run) -> None:
    if Pair.FILE in run.files():
        return
    pairs, judgments = list(run.inherited(Pair, UnreadPair)), list(run.inherited(Judgment))
    label = f"Replaying and {'judging' if run.snapshot().panels else 'comparing'}"
    with (
        engine_for(run) as engine,
        progress(label, engine.snapshot.sample.new_steps) as advance,
        run.writer(JudgmentText) as reasons,
    ):
        judgments += [reply.judgment for reply in engine.check.replies]
        reasons.add(chain(run.inherited(JudgmentText), (one.text for one in engine.check.replies)))
        for found in engine.evaluate_sample(judging=True):
            pairs += found.pairs
            judgments += [reply.judgment for reply in found.replies]
            reasons.add(reply.text for reply in found.replies)
            advance(not found.control_failed)
    run.commit(
        run.staged(JudgmentText.FILE),
        run.stage_rows(Judgment, sorted(judgments, key=lambda one: one.call)),
        run.stage_rows(PanelCheck, engine.check.panels),
        *_pair_files(run, pairs, engine),
    )


def _pair_files(run: Run, pairs: Sequence[Pair], engine: Engine) -> list[RunFileRow]:
    ordered = sorted(pairs, key=attrgetter("candidate", "draw"))
    if engine.waves:
        return [run.stage_rows(Pair, ordered)]
    if not engine.schedule:
        return [run.stage_rows(Pair, _in_use(pairs, engine.draws, engine.snapshot))]
    read = engine.schedule.read()

    def is_read(pair: Pair) -> bool:
        return (engine.draws[pair.draw].first, pair.candidate) in read

    return [
        run.stage_rows(Pair, filter(is_read, ordered)),
        run.stage_rows(UnreadPair, filterfalse(is_read, ordered)),
    ]


def _in_use(pairs: Sequence[Pair], draws: Sequence[Draw], snapshot: Snapshot) -> Iterator[Pair]:
    """Where spares ran out, draws without a control answer keep each stratum at its size."""
    by_key = {(pair.draw, pair.candidate): pair for pair in pairs}
    unanswered = {draws[pair.draw].first for pair in pairs if pair.basis == "no_control"}
    asked = defaultdict(list)
    for draw in sorted(
        {draws[pair.draw].first for pair in pairs}, key=lambda draw: (draw in unanswered, draw)
    ):
        asked[draws[draw].stratum].append(draw)
    for candidate in snapshot.candidates:
        for stratum in snapshot.sample.strata:
            firsts = sorted(asked[stratum.id][: stratum.size])
            keys = (
                (one + step, candidate.name) for one in firsts for step in range(draws[one].steps)
            )
            yield from (by_key[key] for key in keys if key in by_key)
