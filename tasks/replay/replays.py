"""The replay stage: the answers to the sample, and their figures."""

from switchgate.schemas.rows import AnswerText, Replay
from switchgate.store.runs import Run
from switchgate.tasks.engine.engine import engine_for


def replay_sample(run: Run) -> None:
    """It shows no progress of its own: the judge stage, beside it, waits for the same answers."""
    if Replay.FILE in run.files():
        return
    replays = list(run.inherited(Replay))
    with engine_for(run) as engine, run.writer(AnswerText) as texts:
        texts.add(run.inherited(AnswerText))
        for found in engine.evaluate_sample(judging=False):
            replays += engine.replays_of(found)
            texts.add(found.answer_texts())
    replays.sort(key=lambda one: one.draw)
    run.commit(run.staged(AnswerText.FILE), run.stage_rows(Replay, replays))
