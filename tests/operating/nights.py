"""A team's traffic, a night at a time."""

import random
from datetime import UTC, datetime, timedelta

from switchgate.schemas.tables import now
from switchgate.store.home import Home
from switchgate.tasks.audit.auditing import audit_corpus
from tests.team import logged

MIX = {"billing": 0.5, "shipping": 0.3, "account": 0.17, "refunds": 0.03}
FIRST_DAY = datetime.now(UTC).replace(hour=0, minute=0, second=0) - timedelta(days=20)


class Nights:
    def __init__(self, team, dated=True):
        self.team, self.dated, self.day, self.dice = team, dated, 0, random.Random(7)
        (team.folder / "logs" / "day.jsonl").unlink()

    def log(self, records=200, mix=MIX, system="Be brief.", first=0, **fields):
        """One more day. Its categories are drawn at random, as real ones would be."""
        lines = [
            self._line(first + place, first + records, category, system, fields)
            for place, category in enumerate(self.dice.choices([*mix], mix.values(), k=records))
        ]
        self.team.log(lines, f"day-{self.day:02}.jsonl")
        self.day += 1
        return self

    def _line(self, place, records, category, system, fields):
        number = 1000 * self.day + place
        question = {"role": "user", "content": f"Question {number} on {category}?"}
        messages = [{"role": "system", "content": system}, question]
        line = logged(number, category, **{"messages": messages} | fields)
        time = FIRST_DAY + timedelta(days=self.day + place / records)
        return line | ({"timestamp": time.isoformat()} if self.dated else {})

    def audit(self):
        """Without Prefect."""
        return audit_corpus(Home(), self.team.ingest(), now())

    def found(self):
        """What is new tonight."""
        audit = self.audit()
        return [finding.code for finding in audit.findings if finding.id in audit.raised]
