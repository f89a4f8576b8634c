"""The job as an Inspect task. Inspect has no pairwise scorer, so this one asks the judges."""

import json
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, get_model
from inspect_ai.scorer import Score, mean, scorer, stderr
from inspect_ai.solver import solver

JUDGES = ("judge-1", "judge-2", "judge-3")


@solver
def both_answers():
    async def solve(state, generate):
        for name in ("control", "candidate"):
            output = await get_model(f"openai-api/mock/{name}").generate(state.messages)
            state.metadata[name] = output.completion
        return state

    return solve


@scorer(metrics=[mean(), stderr()])
def panel():
    async def score(state, target):
        answers, verdicts = (state.metadata["control"], state.metadata["candidate"]), []
        for judge in JUDGES:
            for first, second in (answers, answers[::-1]):
                asked = f"Which is better?\n{state.input_text}\nA: {first}\nB: {second}"
                output = await get_model(f"openai-api/mock/{judge}").generate(asked)
                verdicts.append(json.loads(output.completion)["verdict"])
        return Score(value=verdicts.count("A>B") / len(verdicts))

    return score


@task
def job():
    samples = [
        Sample(
            [ChatMessageSystem(content=told["content"]), ChatMessageUser(content=asked["content"])]
        )
        for told, asked in json.loads(Path("conversations.json").read_text())
    ]
    return Task(dataset=samples, solver=both_answers(), scorer=panel())
