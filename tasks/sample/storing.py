"""Freezes a Run's sampled records, so that no later change to the corpus reaches it."""

from switchgate.schemas.monitor import Monitor
from switchgate.schemas.rows import Draw, DrawText
from switchgate.schemas.sample import Sample
from switchgate.store.corpus import open_corpus
from switchgate.store.runs import Run, draft_run
from switchgate.tasks.sample.drawing import draw_sample


def store_sample(run: Run, monitor: Monitor) -> Sample:
    if run.is_approved():
        return run.snapshot().sample
    seed = draft_run(run, monitor)
    drawn = draw_sample(open_corpus(run.home, monitor.name), monitor, seed)
    run.commit(run.stage_rows(Draw, drawn.draws), run.stage_rows(DrawText, drawn.texts))
    return drawn.sample
