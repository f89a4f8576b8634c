"""People's scores of a benchmark, which lie in files that the journal's acts name."""

from collections.abc import Iterable

import msgspec

from switchgate.schemas.governance.benchmark import HumanScore, Scoring
from switchgate.schemas.governance.drift import FreshScoring
from switchgate.store.governance.journal import Journal


def keep_scores(journal: Journal, scores: Iterable[HumanScore]) -> str:
    return journal.keep("scores", scores_file(scores))


def scores_file(scores: Iterable[HumanScore]) -> bytes:
    return msgspec.json.encode(sorted(scores))


def scores_in(journal: Journal, acts: Iterable[Scoring | FreshScoring]) -> list[HumanScore]:
    """Each annotator's last word on each item and dimension."""
    files = (
        msgspec.json.decode(journal.read(act.scores_file), type=list[HumanScore]) for act in acts
    )
    return list({one[:3]: one for scores in files for one in scores}.values())


def annotators_of(journal: Journal, name: str) -> set[str]:
    """Everyone who has scored any version of the benchmark, as a newcomer too."""
    primary = {one for act in journal.on(name, Scoring) for one in act.annotators}
    checks = [act.found for act in journal.on(name, FreshScoring)]
    return primary | {one for found in checks for one in (found.fresh, *found.primary)}
