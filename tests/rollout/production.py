"""A team that has approved a switch, and its traffic from then on, a night at a time."""

import random
from datetime import UTC, datetime, timedelta

from switchgate.schemas.tables import now
from switchgate.store.home import Home
from switchgate.tasks.audit.auditing import audit_corpus
from tests.shortcuts import unjudged
from tests.team import CANDIDATE, CONTROL, logged

FIRST_DAY = datetime.now(UTC).replace(hour=0, minute=0, second=0) - timedelta(days=12)
# By category: its share, its tokens of output, and the share of its answers that are disliked.
KINDS = {"easy": (0.5, 6, 0.03), "hard": (0.5, 60, 0.13)}


class Production:
    def __init__(self, team, dated=True):
        self.team, self.dated, self.day, self.dice = team, dated, 0, random.Random(7)
        team.set("traffic", feedback_field="metadata.liked").log([])

    def approved(self, **before):
        self.log(400, moved=0, **before)
        assert unjudged(self.team).decide()["verdict"] == "switch"
        assert self.team.cli("approve", "latest", "--by", "Ana").code == 0
        return self

    def log(self, calls=400, moved=1.0, only=None, rated=True, edit=None, **of_new):
        """One more day. `of_new` holds what is wrong with the new model's calls."""
        self.lines = []
        for place in range(calls):
            (category,) = self.dice.choices([*KINDS], [one[0] for one in KINDS.values()])
            is_new = self.dice.random() < moved and only in (None, category)
            line = self._line(
                10_000 * self.day + place, category, is_new, **of_new if is_new else {}
            )
            if not rated:
                line["late"] = line["metadata"].pop("liked")
            if self.dated:
                line["timestamp"] = (FIRST_DAY + timedelta(self.day + place / calls)).isoformat()
            if edit:
                edit(line, is_new)
            self.lines.append(line)
        self.team.log(self.lines, f"day-{self.day:02}.jsonl")
        self.day += 1
        return self

    def _line(self, number, category, is_new, output=1, disliked=None, errors=0.01, cut=0):
        line = logged(number, category, model=CANDIDATE if is_new else CONTROL)
        _, tokens, usually_disliked = KINDS[category]
        written = round(output * tokens * self.dice.lognormvariate(0, 0.4))
        line["response"]["usage"]["completion_tokens"] = written
        if self.dice.random() < cut:
            line["response"]["choices"][0]["finish_reason"] = "length"
        if self.dice.random() < errors:
            line["response"] = {"error": {"message": "Overloaded."}}
        line["metadata"]["liked"] = self.dice.random() >= (disliked or usually_disliked)
        return line | {"latency_ms": self.dice.uniform(200, 400) * (1 if is_new else 2)}

    def audit(self):
        """Without Prefect. Nights that are over lie in the past, which is no news here."""
        self.last = audit_corpus(Home(), self.team.ingest(), now())
        return [one.code for one in self.last.findings if one.code != "no_traffic"]
