"""New regression examples: from a file, or from the pairs that a Run's candidates lost."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.example import Example
from switchgate.schemas.prompt import read_message, read_prompt
from switchgate.schemas.rows import AnswerText, DrawText, Pair
from switchgate.store.governance.journal import Journal
from switchgate.store.runs import DECISION, Run, find_run
from switchgate.tasks.governance.example_files import as_in_file, read_suite
from switchgate.tasks.governance.regression.incidents import failure_category


class Addition(NamedTuple):
    file: Path | None
    run: str | None
    pairs: Collection[int]
    # For the examples that name none.
    category: str | None

    def examples(self, journal: Journal) -> tuple[list[Example], str]:
        """And where they come from, in words."""
        if self.pairs and not self.run:
            raise InputError("--pair picks among the lost pairs of a Run. Give --run too.")
        if self.category and not (self.file or self.run):
            raise InputError("--failure-category is for new examples. Give a file, or --run.")
        found, sources = [], []
        if self.file:
            found += read_suite(self.file)
            sources.append(self.file.name)
        if self.run:
            run = find_run(journal.home, self.run)
            found += _lost(run, journal.monitor, self.pairs)
            sources.append(f"Run {run.id}")
        category = failure_category(self.category) if self.category else None
        named = [replace(one, category=one.category or category) for one in found]
        return named, " and ".join(sources) or "the suite's file"


def _lost(run: Run, monitor_name: str, pairs: Collection[int]) -> list[Example]:
    """All the lost prompts, or those of these pairs, each with the control's answer."""
    if (row := run.row()).monitor != monitor_name:
        raise InputError(f"Run {run.id} is of the Monitor {row.monitor}, not of {monitor_name}.")
    if DECISION not in run.files() or row.purged_at:
        raise InputError(f"Run {run.id} is not completed, or is purged. Name another Run.")
    lost = sorted({pair.draw for pair in run.rows(Pair) if pair.outcome == "loss"})
    if not lost:
        raise InputError(f"No pair of Run {run.id} was lost, so it has no example to give.")
    if others := sorted(set(pairs) - set(lost)):
        listed = ", ".join(map(str, lost[:30]))
        raise InputError(f"Run {run.id} did not lose pair {others[0]}. It lost {listed}.")
    prompts = {text.draw: read_prompt(text.prompt) for text in run.rows(DrawText)}
    texts = run.rows(AnswerText) if AnswerText.FILE in run.files() else []
    answers = {
        one.draw: read_message(one.message) for one in texts if one.message and not one.candidate
    }
    return [
        as_in_file(Example(f"{run.id}-{draw}", prompts[draw], answers.get(draw)))
        for draw in sorted(set(pairs)) or lost
    ]
