"""The replay stage: from the frozen sample to stored answers and their figures."""

from collections.abc import Iterator, Mapping, Sequence

import msgspec

from switchgate.gateway.opening import through_gateway
from switchgate.progress import progress
from switchgate.schemas.prompt import read_prompt
from switchgate.schemas.rows import AnswerText, Draw, DrawText, Replay
from switchgate.schemas.snapshot import Snapshot
from switchgate.store.runs import Run
from switchgate.tasks.replay.answers import Answers, Replayer
from switchgate.tasks.replay.figures import Pricing


def replay_sample(run: Run) -> None:
    if Replay.FILE in run.files():
        return
    snapshot, draws = run.snapshot(), run.rows(Draw)
    texts = {text.draw: text for text in run.rows(DrawText)}
    with progress("Replaying", snapshot.sample.size * len(snapshot.arms)) as advance:
        answers = through_gateway(
            run, lambda gateway: Replayer(gateway, snapshot, draws, texts).replay(advance)
        )
    replays = list(_replays(snapshot, draws, texts, answers))
    run.commit(
        run.stage_rows(AnswerText, [_text(replay, answers) for replay in replays]),
        run.stage_rows(Replay, replays),
    )


def _replays(
    snapshot: Snapshot, draws: Sequence[Draw], texts: Mapping[int, DrawText], answers: Answers
) -> Iterator[Replay]:
    arms = {None: snapshot.control} | {model.name: model for model in snapshot.candidates}
    for draw in draws:
        given = {arm: answers[draw.draw, arm] for arm in arms if (draw.draw, arm) in answers}
        prompt = read_prompt(texts[draw.draw].prompt)
        pricing = Pricing(draw, prompt, list(given.values()), snapshot.coverage.cache_share)
        for arm, answer in given.items():
            yield pricing.replay_row(arm, arms[arm], answer)


def _text(replay: Replay, answers: Answers) -> AnswerText:
    answer = answers[replay.draw, replay.candidate]
    message = msgspec.json.encode(answer.message).decode() if answer.message else None
    return AnswerText(
        draw=replay.draw, candidate=replay.candidate, message=message, detail=answer.detail
    )
