"""Real judges' recorded verdicts, set against people's.

    python -m benchmarks.real_judges VICUNA80 [LLMBAR]

VICUNA80 holds the data of Li, Patel and Du, "PRD: Peer Rank and Discussion Improve Large Language
Model based Evaluations" (MIT): prompts.jsonl, outputs.jsonl, verdicts.jsonl.gz and human.jsonl. The
questions are LMSYS's, and the votes those of the studies' anonymous raters. It is replayed through
whole Runs.

LLMBAR holds items.jsonl and verdicts.jsonl.gz of Zeng and others, "Evaluating Large Language Models
at Evaluating Instruction Following" (MIT), with their gold labels. It gives each panel's recall.
"""

import gzip
import json
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import permutations
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from switchgate.sandbox.judges import shown_in
from switchgate.sandbox.provider import SimulatedModel, SimulatedProvider
from switchgate.schemas.base import Json
from switchgate.schemas.decision import CandidateDecision
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.rows import Judgment
from switchgate.stats.votes import outcome, vote
from switchgate.store.home import Home
from switchgate.store.runs import Run
from switchgate.tasks.budget.approval import pass_gate
from switchgate.tasks.classify.categories import classify_corpus
from switchgate.tasks.decide.decision import decide_run
from switchgate.tasks.governance.calibration.recall import flagged_share
from switchgate.tasks.ingest.corpus.update import ingest_traffic
from switchgate.tasks.judge.pairs import judge_pairs
from switchgate.tasks.replay.replays import replay_sample
from switchgate.tasks.sample.drawing import store_sample

STRONG = ("gpt-4", "gpt-3.5-turbo-0301", "claude-1")
# The three that agree least with the human votes.
WEAK = ("vicuna-13b", "text-bison@001", "claude-1")
# The judges were not asked how large a difference is, so every preference is read as material.
VERDICTS = {"first": "A>>B", "second": "B>>A", "tie": "A=B"}
MARGIN = 0.10
LLMBAR_PANELS = (("GPT-4", "PaLM2", "LLaMA2"), ("ChatGPT", "Falcon", "LLaMA2"))


class Recording:
    def __init__(self, folder: Path) -> None:
        self.prompts = {one["prompt"]: one["prompt_id"] for one in _rows(folder / "prompts.jsonl")}
        outputs = _rows(folder / "outputs.jsonl")
        self.models = sorted({one["model"] for one in outputs})
        self._outputs = {(one["prompt_id"], one["model"]): one["output"] for one in outputs}
        self._authors = {(one["prompt_id"], one["output"].strip()): one["model"] for one in outputs}
        self._verdicts = {
            (one["judge"], one["prompt_id"], one["first"], one["second"]): one["verdict"]
            for one in _rows(folder / "verdicts.jsonl.gz")
        }
        self._human = _rows(folder / "human.jsonl")

    def model(self, name: str) -> Callable[[Json], str]:
        return lambda request: self._outputs[self.prompts[request["messages"][-1]["content"]], name]

    def judge(self, name: str) -> Callable[[Json], str]:
        def reply(request: Json) -> str:
            question, *answers = shown_in(request)
            prompt = self.prompts.get(question)
            first, second = (self._authors.get((prompt, one.strip())) for one in answers)
            # Nothing was recorded for the panel check, so there the prompt's own answer wins.
            scripted = "first" if first else "second"
            verdict = self._verdicts[name, prompt, first, second] if first and second else scripted
            return json.dumps({"reason": "As recorded.", "verdict": VERDICTS[verdict]})

        return reply

    def human_net_loss(self, control: str, candidate: str) -> float:
        votes = [
            one for one in self._human if {one["first"], one["second"]} == {control, candidate}
        ]
        winners = Counter(one.get(one["verdict"]) for one in votes)
        return (winners[control] - winners[candidate]) / len(votes)


class Result(NamedTuple):
    control: str
    decision: CandidateDecision
    human_net_loss: float
    judge_calls: int

    @property
    def contradicts(self) -> bool:
        return self.decision.verdict == ("switch" if self.human_net_loss > MARGIN else "hold")


def replay_all(data: Path, work: Path, panel: Sequence[str]) -> Iterator[Result]:
    """A Run for each ordered pair of models."""
    recording, home = Recording(data), Home(home=work / "home")
    lines = (
        {"request": {"messages": [{"role": "user", "content": one}]}} for one in recording.prompts
    )
    (work / "log.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    served = {name: SimulatedModel(recording.model(name)) for name in recording.models}
    served |= {f"judge {name}": SimulatedModel(recording.judge(name)) for name in panel}
    with SimulatedProvider(served) as host:
        for number, (control, candidate) in enumerate(permutations(recording.models, 2)):
            run = Run(home, str(number))
            _carry_out(run, _monitor(work, host, control, candidate, panel))
            calls = sum(one.candidate is not None for one in run.rows(Judgment))
            human = recording.human_net_loss(control, candidate)
            yield Result(control, run.decision().candidates[0], human, calls)


def _carry_out(run: Run, monitor: Monitor) -> None:
    ingest_traffic(run.home, monitor)
    classify_corpus(run.home, monitor)
    pass_gate(run, monitor, store_sample(run, monitor))
    for stage in (replay_sample, judge_pairs, decide_run):
        stage(run)


def _monitor(
    work: Path, host: SimulatedProvider, control: str, candidate: str, panel: Sequence[str]
) -> Monitor:
    """Each model has a stand-in vendor of its own, since these judges are contestants too."""
    free = {"base_url": host.url, "input_price": 0, "output_price": 0}
    roles = {
        "control": control,
        "candidates": candidate,
        "judges": [f"judge {one}" for one in panel],
    }
    return Monitor.model_validate(
        {
            "name": "vicuna80",
            "file": work / "monitor.toml",
            "traffic": {"paths": "log.jsonl"},
            "models": {
                name: free | {"model": name, "vendor": f"maker of {name}"} for name in host.models
            },
            "run": roles | {"sample_size": 80, "seed": 1},
            "contract": {
                "measure": "net",
                "allowed_loss": MARGIN,
                "min_savings": "none",
                "monthly_volume": 1,
            },
            "budget": {"run_ceiling_usd": 1},
        }
    )


def llmbar_recall(data: Path, panel: Sequence[str]) -> dict[str, tuple[float, float]]:
    """Of the ordinary and the adversarial losses, the share flagged under vote rules 1 and 2."""
    items = {one["item_id"]: one for one in _rows(data / "items.jsonl")}
    scores = {judge: defaultdict(lambda: [None, None]) for judge in panel}
    for one in _rows(data / "verdicts.jsonl.gz"):
        if one["judge"] in panel and one["style"] == "Vanilla" and one["winner"]:
            gold = items[one["item_id"]]["gold"]
            better_second = (gold == 2) != one["swapped"]
            scores[one["judge"]][one["item_id"]][better_second] = -2 if one["winner"] == gold else 2
    recall = {}
    for kind, is_hard in (("ordinary", False), ("adversarial", True)):
        ids = [id_ for id_, item in items.items() if item["adversarial"] == is_hard]
        own = [{id_: scores[judge][id_] for id_ in ids} for judge in panel]
        outcomes = (outcome([vote(judge[id_]) for judge in own]) for id_ in ids)
        # Under rule 1 an unresolved pair is all that counts against a switch beside a loss.
        recall[kind] = fmean(one in ("loss", "unresolved") for one in outcomes), flagged_share(own)
    return recall


def _rows(path: Path) -> list[Json]:
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in content.splitlines()]


def _report(results: list[Result]) -> None:
    for one in results:
        decision, gate = one.decision, one.decision.gates.overall
        print(
            f"  {decision.name} for {one.control}: {decision.verdict}, net loss "
            f"{gate.estimate:.0%} ({gate.lower:.0%} to {gate.upper:.0%}), "
            f"human {one.human_net_loss:.0%}, {decision.pairs.unresolved} unresolved, "
            f"{one.judge_calls} calls,",
            *(notice.code for notice in decision.notices),
        )
    verdicts = Counter(one.decision.verdict for one in results)
    calls = sum(one.judge_calls for one in results) / (80 * len(results))
    wrong = sum(one.contradicts for one in results)
    print(f"  {dict(verdicts)}; {wrong} contradict the humans; {calls:.1f} judge calls a pair")


if __name__ == "__main__":
    for judges in (STRONG, WEAK):
        print("Panel:", ", ".join(judges))
        with tempfile.TemporaryDirectory() as folder:
            _report(list(replay_all(Path(sys.argv[1]), Path(folder), judges)))
    for judges in LLMBAR_PANELS if sys.argv[2:] else ():
        print("LLMBar, under rules 1 and 2:", ", ".join(judges))
        for kind, recall in llmbar_recall(Path(sys.argv[2]), judges).items():
            print(f"  {kind}: {recall[0]:.1%}, {recall[1]:.1%}")
