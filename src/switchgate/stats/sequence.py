"""The order of a sequential Run: which prompts it starts, which pairs each gate reads, and its end.

Pairs are read strictly in their turn, and prompts are started only as pairs are read. So all of
this follows from the outcomes alone, whatever the order in which the replies arrive, and whoever
has the outcomes can go through it again.
"""

from collections import deque
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from switchgate.schemas.decision import Gate
from switchgate.schemas.rows import Draw, PairFigures
from switchgate.schemas.sample import FEWEST_SPARES, SPARE_SHARE
from switchgate.stats.allocation import Conversations
from switchgate.stats.betting import FIRST_LOOK, LOOK_EVERY, Look, SequentialTest, sequential_test
from switchgate.stats.gates import OVERALL, Criterion, ErrorRates

# So many prompts may be started beyond those that have been read, or this share of those.
AHEAD, AHEAD_SHARE = 30, 0.25

# A prompt's pairs, by candidate.
Pairs = Mapping[str, PairFigures]


@dataclass
class Prefix:
    """The pairs that one candidate's gates have read of one order, and when they were looked at."""

    figures: list[PairFigures] = field(default_factory=list)
    looks: list[Look] = field(default_factory=list)
    conversation_factor: float = 1.0

    def gate(self, criterion: Criterion, errors: ErrorRates) -> Gate:
        test = sequential_test(criterion, errors)
        for look in self.looks:
            test.look(self.figures, look)
        return test.gate()


class Lane:
    """The order as the overall gates read it, or as those of one critical category do."""

    def __init__(self, draws: Sequence[Draw], tests: Mapping[str, list[SequentialTest]]) -> None:
        self.draws, self.tests = draws, tests
        self.prefixes = {name: Prefix() for name in tests}
        # The candidates that have an open gate here.
        self.readers = [name for name in tests if tests[name]]
        self.taken = self.read = 0
        self.passed_over: list[int] = []
        self._conversations = Conversations()

    def read_next(self, pairs: Pairs) -> bool:
        """Whether gates were looked at. A prompt that the control failed gives way to the next."""
        draw, self.read = self.draws[self.read], self.read + 1
        has_spare = len(self.passed_over) < max(FEWEST_SPARES, SPARE_SHARE * self.read)
        if has_spare and any(pair.basis == "no_control" for pair in pairs.values()):
            self.passed_over.append(draw.draw)
            return False
        self._conversations.add(draw)
        for name in self.readers:
            self.prefixes[name].figures.append(pairs[name])
            self.prefixes[name].conversation_factor = self._conversations.factor
        count = self.read - len(self.passed_over)
        is_due = count >= FIRST_LOOK and count % LOOK_EVERY == 0
        if is_due:
            self.look(self.readers)
        return is_due

    def look(self, names: Collection[str], *, is_last: bool = False) -> None:
        for name in set(names) & set(self.readers):
            prefix = self.prefixes[name]
            prefix.looks.append(Look(len(prefix.figures), prefix.conversation_factor, is_last))
            for test in self.tests[name]:
                test.look(prefix.figures, prefix.looks[-1])
        self.readers = [one for one in self.readers if any(t.is_open for t in self.tests[one])]

    def stops(self, name: str) -> bool:
        return any(test.status == "fail" or test.rules_out_a_switch for test in self.tests[name])


class Schedule:
    """Start what is in `wanted`, and `record` each prompt's pairs, until it `is_over`."""

    def __init__(
        self,
        draws: Sequence[Draw],
        reserves: Mapping[str, int],
        tests: Mapping[str, Sequence[SequentialTest]],
        cap: int,
    ) -> None:
        """`reserves` has every critical category, and `tests` every candidate."""
        ordered = sorted(draws, key=lambda draw: draw.place or 0)
        orders = {id_: [one for one in ordered if one.category == id_] for id_ in reserves}
        self.lanes = {
            id_: Lane(order, {name: _on(id_, own) for name, own in tests.items()})
            for id_, order in (orders | {OVERALL: ordered}).items()
        }
        self._cap = cap
        # The candidates whose verdict more pairs could still settle.
        self.running = list(tests)
        # Each draw with its candidates, and the numbers of all draws that were ever put there.
        self.wanted: deque[tuple[Draw, list[str]]] = deque()
        self.started: set[int] = set()
        self._known: dict[int, Pairs] = {}
        # For each pair that is still to be read, its lane.
        self._unread: deque[Lane] = deque()
        opening = {**reserves, OVERALL: FIRST_LOOK}
        self._turns = deque(self.lanes[id_] for id_ in opening for _ in range(opening[id_]))

    @property
    def is_over(self) -> bool:
        return not (self.running and self._unread)

    def read(self) -> set[tuple[int, str]]:
        """The draw and the candidate of each pair that some gate has read."""
        prefixes = (prefix for lane in self.lanes.values() for prefix in lane.prefixes.values())
        return {(pair.draw, pair.candidate) for prefix in prefixes for pair in prefix.figures}

    def passed_over(self) -> set[int]:
        return {draw for lane in self.lanes.values() for draw in lane.passed_over}

    def record(self, pairs: Mapping[int, Pairs]) -> None:
        """Take these draws' pairs, and go on as far as the next one that is missing."""
        self._known |= pairs
        while self.running:
            self._take_turns()
            if not self._unread:
                self._look_last(self.running)
                self._stop_settled()
                return
            lane = self._unread[0]
            if (known := self._known.get(lane.draws[lane.read].draw)) is None:
                return
            # Every decision has overall figures, so none stops before the opening has been read.
            has_looked, overall = self._unread.popleft().read_next(known), self.lanes[OVERALL]
            if overall.read == FIRST_LOOK or (has_looked and overall.read > FIRST_LOOK):
                self._stop_settled()

    def extend(self, cap: int, settled: Collection[str]) -> None:
        """Go on from the end, without the candidates that something else has settled."""
        self._cap = cap
        self._stop(settled)
        self.record({})

    def _take_turns(self) -> None:
        while ready := [lane for lane in self.lanes.values() if self._can_take(lane)]:
            if not self._turns:
                self._turns.extend(lane for lane in ready for _ in range(LOOK_EVERY))
            if (lane := self._turns[0]) in ready:
                if len(self._unread) >= max(AHEAD, int(AHEAD_SHARE * lane.read)):
                    return
                self._take(lane)
            self._turns.popleft()

    def _can_take(self, lane: Lane) -> bool:
        if not lane.readers or lane.taken == len(lane.draws):
            return False
        return len(self.started) < self._cap or lane.draws[lane.taken].draw in self.started

    def _take(self, lane: Lane) -> None:
        """A prompt is bought once, for every candidate with an open gate that could come to it."""
        draw, lane.taken = lane.draws[lane.taken], lane.taken + 1
        self._unread.append(lane)
        if draw.draw not in self.started and draw.draw not in self._known:
            lanes = self.lanes[OVERALL], self.lanes.get(draw.category, lane)
            names = [name for name in self.running if any(name in one.readers for one in lanes)]
            self.wanted.append((draw, names))
        self.started.add(draw.draw)

    def _stop_settled(self) -> None:
        lanes = self.lanes.values()
        self._stop(
            [
                name
                for name in self.running
                if any(lane.stops(name) for lane in lanes)
                or not any(name in lane.readers for lane in lanes)
            ]
        )

    def _stop(self, names: Collection[str]) -> None:
        self._look_last(names)
        self.running = [name for name in self.running if name not in names]
        for lane in self.lanes.values():
            lane.readers = [name for name in lane.readers if name not in names]

    def _look_last(self, names: Collection[str]) -> None:
        for lane in self.lanes.values():
            lane.look(names, is_last=True)


def with_those_under_way(read: float) -> float:
    """For a price. Of the prompts started beyond those read, about two thirds get their calls."""
    return read + AHEAD * 2 / 3


def _on(category: str, tests: Sequence[SequentialTest]) -> list[SequentialTest]:
    return [test for test in tests if test.criterion.category == category]
