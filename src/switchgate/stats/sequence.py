"""The order of a sequential Run: which prompts it starts, which pairs each gate reads, and its end.

Pairs are read strictly in their turn, and prompts are started only as pairs are read. So all of
this follows from the outcomes alone, whatever the order in which the replies arrive, and whoever
has the outcomes can go through it again.
"""

from collections import deque
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from switchgate.schemas.decision import Gate
from switchgate.schemas.route import NamedRoute
from switchgate.schemas.rows import Draw, PairFigures
from switchgate.schemas.sample import FEWEST_SPARES, SPARE_SHARE
from switchgate.stats.allocation import Conversations
from switchgate.stats.betting import FIRST_LOOK, LOOK_EVERY, Look, SequentialTest, sequential_test
from switchgate.stats.gates import OVERALL, Criterion, ErrorRates

# So many prompts may be started beyond those that have been read, or this share of those.
AHEAD, AHEAD_SHARE = 30, 0.25

# A prompt's pairs, by the model that answered.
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


class Entrant(NamedTuple):
    """A candidate of a sequential Run, with a test for each of its gates."""

    route: NamedRoute
    tests: Sequence[SequentialTest]


class Lane:
    """The order as the overall gates read it, or as those of one critical category do."""

    def __init__(self, category: str, order: Sequence[Draw], entrants: Sequence[Entrant]) -> None:
        """All of these move the same categories."""
        self.category, self._routes = category, {one.route.name: one.route for one in entrants}
        self._moves = entrants[0].route.moves
        self.draws = [draw for draw in order if self.has(draw)]
        self.tests = {
            route.name: [test for test in tests if test.criterion.category == category]
            for route, tests in entrants
        }
        self.prefixes = {name: Prefix() for name in self.tests}
        # The candidates that have an open gate here.
        self.readers = [name for name in self.tests if self.tests[name]]
        self.taken = self.read = 0
        self.passed_over: list[int] = []
        self._conversations = Conversations()

    def has(self, draw: Draw) -> bool:
        return self.category in (OVERALL, draw.category) and self._moves(draw.category)

    def models_for(self, draw: Draw) -> dict[str, str]:
        """By each candidate that could come to this draw here, the model that answers it."""
        readers = self.readers if self.has(draw) else ()
        return {name: self._routes[name].model_for(draw.category) for name in readers}

    def read_next(self, pairs: Pairs) -> bool:
        """Whether gates were looked at. A prompt that the control failed gives way to the next."""
        draw, self.read = self.draws[self.read], self.read + 1
        has_spare = len(self.passed_over) < max(FEWEST_SPARES, SPARE_SHARE * self.read)
        if has_spare and any(pair.basis == "no_control" for pair in pairs.values()):
            self.passed_over.append(draw.draw)
            return False
        self._conversations.add(draw)
        for name, model in self.models_for(draw).items():
            self.prefixes[name].figures.append(pairs[model])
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
    """Start what is in `wanted`, and `record` each prompt's pairs, until it `is_over`.

    The candidates of a ladder are tested one after another, for as long as each passes. They share
    the cap, and a later one reads for nothing what was bought for an earlier one.
    """

    def __init__(
        self,
        draws: Sequence[Draw],
        reserves: Mapping[str, int],
        entrants: Sequence[Entrant],
        cap: int,
        *,
        is_ladder: bool = False,
    ) -> None:
        """`reserves` has every critical category that some candidate moves."""
        self._order = sorted(draws, key=lambda draw: draw.place or 0)
        self._opening, self._cap = {**reserves, OVERALL: FIRST_LOOK}, cap
        # By each candidate that has begun, its lanes by category. Candidates may share them.
        self.lanes_of: dict[str, dict[str, Lane]] = {}
        self._lanes: list[Lane] = []
        # The candidates whose verdict more pairs could still settle, and the rungs not yet begun.
        self.running: list[str] = []
        self._waiting = deque(entrants[1:] if is_ladder else ())
        # Each draw with its models, and the numbers of all draws that were ever put there.
        self.wanted: deque[tuple[Draw, list[str]]] = deque()
        self.started: set[int] = set()
        self._known: dict[int, Pairs] = {}
        # For each pair that is still to be read, its lane; and the lanes that take the next ones.
        self._unread: deque[Lane] = deque()
        self._turns: deque[Lane] = deque()
        first = entrants[:1] if is_ladder else entrants
        for moved in dict.fromkeys(one.route.moved() for one in first):
            self._begin(self._lanes_for([one for one in first if one.route.moved() == moved]))

    @property
    def is_over(self) -> bool:
        """Where an extension could climb on, what was started is finished and kept for it."""
        is_kept_for_later = self.next_rung and not self.started <= self._known.keys()
        return not ((self.running and self._unread) or is_kept_for_later)

    @property
    def next_rung(self) -> str | None:
        """The one whose turn has come, if it has not begun."""
        if self.running or not self._waiting:
            return None
        tests = (test for lane in self._lanes for own in lane.tests.values() for test in own)
        return self._waiting[0].route.name if all(one.status == "pass" for one in tests) else None

    def read(self) -> set[tuple[int, str]]:
        """The draw and the model of each pair that some gate has read."""
        return {pair for name in self.lanes_of for pair in self.read_by(name)}

    def read_by(self, name: str) -> set[tuple[int, str]]:
        prefixes = (lane.prefixes[name] for lane in self.lanes_of[name].values())
        return {(pair.draw, pair.candidate) for prefix in prefixes for pair in prefix.figures}

    def passed_over(self) -> set[int]:
        return {draw for lane in self._lanes for draw in lane.passed_over}

    def record(self, pairs: Mapping[int, Pairs]) -> None:
        """Take these draws' pairs, and go on as far as the next one that is missing."""
        self._known |= pairs
        while self.running or self._climb():
            self._take_turns()
            if self._unread:
                if not self._read_next():
                    return
                continue
            self._look_last(self.running)
            self._stop_settled(self.running)
            if self.running:
                return

    def extend(self, cap: int, settled: Collection[str]) -> None:
        """Go on from the end, without the candidates that something else has settled."""
        self._cap = cap
        self._stop(settled)
        self.record({})

    def _lanes_for(self, entrants: Sequence[Entrant]) -> dict[str, Lane]:
        ids = [id_ for id_ in self._opening if id_ == OVERALL or entrants[0].route.moves(id_)]
        return {id_: Lane(id_, self._order, entrants) for id_ in ids}

    def _begin(self, lanes: dict[str, Lane]) -> None:
        self._lanes += lanes.values()
        self.lanes_of |= dict.fromkeys(lanes[OVERALL].tests, lanes)
        self.running += lanes[OVERALL].tests
        self._turns.extend(lane for id_, lane in lanes.items() for _ in range(self._opening[id_]))

    def _climb(self) -> bool:
        """A rung begins only where the cap has room for its reserves and its first look."""
        if not self.next_rung:
            return False
        lanes = self._lanes_for([self._waiting[0]])
        opening = {one.draw for id_ in lanes for one in lanes[id_].draws[: self._opening[id_]]}
        if has_room := len(self.started | opening) <= self._cap:
            self._waiting.popleft()
            self._begin(lanes)
        return has_room

    def _read_next(self) -> bool:
        """Whether the pairs whose turn it is were there."""
        lane = self._unread[0]
        if (known := self._known.get(lane.draws[lane.read].draw)) is None:
            return False
        has_looked = self._unread.popleft().read_next(known)
        # Every decision has overall figures, so none stops before the opening has been read.
        read = self.lanes_of[next(iter(lane.tests))][OVERALL].read
        if read == FIRST_LOOK or (has_looked and read > FIRST_LOOK):
            self._stop_settled([name for name in self.running if name in lane.tests])
        return True

    def _take_turns(self) -> None:
        while ready := [lane for lane in self._lanes if self._can_take(lane)]:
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
            models = {model for one in self._lanes for model in one.models_for(draw).values()}
            self.wanted.append((draw, sorted(models)))
        self.started.add(draw.draw)

    def _stop_settled(self, names: Collection[str]) -> None:
        def is_settled(name: str) -> bool:
            lanes = self.lanes_of[name].values()
            is_reading = any(name in lane.readers for lane in lanes)
            return any(lane.stops(name) for lane in lanes) or not is_reading

        self._stop([*filter(is_settled, names)])

    def _stop(self, names: Collection[str]) -> None:
        self._look_last(names)
        self.running = [name for name in self.running if name not in names]
        for lane in self._lanes:
            lane.readers = [name for name in lane.readers if name not in names]

    def _look_last(self, names: Collection[str]) -> None:
        for lane in self._lanes:
            lane.look(names, is_last=True)


def with_those_under_way(read: float) -> float:
    """For a price. Of the prompts started beyond those read, about two thirds get their calls."""
    return read + AHEAD * 2 / 3
