"""The terms on losses: over all traffic, in each critical category, and by outright failure."""

from collections.abc import Iterator

from msgspec.structs import replace

from switchgate.schemas.contract import Contract
from switchgate.schemas.decision import CandidateDecision, Gate
from switchgate.schemas.rows import FAILURES, PairFigures
from switchgate.schemas.snapshot import Snapshot
from switchgate.stats.gates import OVERALL, Criterion, RateCriterion
from switchgate.stats.tally import LEVEL, LOST, UNRESOLVED, WON, Rates
from switchgate.terms.term import Observed, Reading, Term, ceiling_reason

BY_RULE = {"loss": LOST, "level": LEVEL, "win": WON, "unresolved": UNRESOLVED}
BY_JUDGES = BY_RULE | {"loss": Rates(loss=1, judged=1), "unresolved": Rates(unresolved=1, judged=1)}


def outcome_mark(pair: PairFigures) -> Rates:
    return (BY_JUDGES if pair.basis in ("judges", "disputed") else BY_RULE)[pair.outcome]


def critical_mark(pair: PairFigures) -> Rates:
    outcome = pair.critical_outcome
    return outcome_mark(replace(pair, outcome=outcome) if outcome else pair)


def failure_mark(pair: PairFigures) -> Rates:
    """An answer that ran into our cap, or was never asked for, may have been a failure too."""
    if pair.basis in FAILURES:
        return LOST
    return UNRESOLVED if pair.candidate_capped or not pair.candidate_answered else LEVEL


class _LossTerm(Term):
    def awaits_unresolved(self, subject: str, observed: Observed) -> bool:
        """Disputed pairs are no fault to mend: a larger sample settles them as it does losses."""
        criterion = self.criteria(observed.contract)[subject]
        assert isinstance(criterion, RateCriterion)
        pairs = (pair for tally in observed.tallies_of(subject) for pair in tally.figures)
        marks = [criterion.mark(pair) for pair in pairs if pair.basis != "disputed"]
        return sum(mark.unresolved - mark.loss for mark in marks) > 0


class OverallLoss(_LossTerm):
    key, contract_key, name = "overall", "allowed_loss", "Overall loss"

    def criteria(self, contract: Contract) -> dict[str, Criterion]:
        is_net = contract.measure == "net"
        return {OVERALL: RateCriterion(contract.allowed_loss, outcome_mark, is_net, is_judged=True)}

    def reason(self, subject: str, gate: Gate, observed: Observed) -> str:
        return ceiling_reason(self._name(observed.contract.measure == "net"), gate)

    def requirements(self, snapshot: Snapshot) -> Iterator[tuple[str, str]]:
        for _, asked in super().requirements(snapshot):
            yield self._name(snapshot.contract.measure == "net"), asked

    def readings(self, decision: CandidateDecision) -> Iterator[Reading]:
        # A decision does not name its measure, but only the net one has a gate on failures.
        gate, is_net = decision.gates.overall, decision.gates.failures is not None
        yield Reading(self._name(is_net), gate, gate.pairs or decision.pairs)

    def _name(self, is_net: bool) -> str:
        return "Overall net loss" if is_net else self.name


class CriticalLoss(_LossTerm):
    """A good average must not hide a category in which the candidate fails."""

    key, contract_key, name = "critical", "allowed_critical_loss", "{} in {} (critical)"

    def criteria(self, contract: Contract) -> dict[str, Criterion]:
        limit, is_net = contract.allowed_critical_loss, contract.critical_measure == "net"
        # Gates with one mark are simulated on the same pairs.
        is_apart = contract.unit == "task" and contract.critical_measure != contract.measure
        mark = critical_mark if is_apart else outcome_mark
        return {
            id_: RateCriterion(limit, mark, is_net, id_, is_judged=True)
            for id_ in contract.critical
        }

    def reason(self, subject: str, gate: Gate, observed: Observed) -> str:
        loss = self._loss(observed.contract.critical_measure == "net")
        return ceiling_reason(f'{loss} in the critical category "{subject}"', gate)

    def requirements(self, snapshot: Snapshot) -> Iterator[tuple[str, str]]:
        loss = self._loss(snapshot.contract.critical_measure == "net")
        for name, asked in super().requirements(snapshot):
            yield from ((name.format(loss, one), asked) for one in snapshot.moved_critical)

    def readings(self, decision: CandidateDecision) -> Iterator[Reading]:
        loss = self._loss(bool(decision.gates.critical_failures))
        for id_, gate in decision.gates.critical.items():
            pairs = gate.pairs or decision.pairs_by_stratum[id_]
            yield Reading(self.name.format(loss, id_), gate, pairs)

    def _loss(self, is_net: bool) -> str:
        return "Net loss" if is_net else "Loss"


class Failures(_LossTerm):
    """Under the net measure wins offset losses, but they never offset a failed answer."""

    key, contract_key, name = "failures", "allowed_loss", "Failed or malformed answers"

    def limit(self, contract: Contract) -> float | None:
        return contract.allowed_loss if contract.measure == "net" else None

    def criteria(self, contract: Contract) -> dict[str, Criterion]:
        limit = self.limit(contract)
        return {OVERALL: RateCriterion(limit, failure_mark)} if limit else {}


class CriticalFailures(_LossTerm):
    key, contract_key = "critical_failures", "allowed_critical_loss"
    name = "Failed or malformed answers in {} (critical)"

    def limit(self, contract: Contract) -> float | None:
        return contract.allowed_critical_loss if contract.critical_measure == "net" else None

    def criteria(self, contract: Contract) -> dict[str, Criterion]:
        if not (limit := self.limit(contract)):
            return {}
        return {id_: RateCriterion(limit, failure_mark, category=id_) for id_ in contract.critical}

    def reason(self, subject: str, gate: Gate, observed: Observed) -> str:
        share = f'The share of failed or malformed answers in the critical category "{subject}"'
        return ceiling_reason(share, gate)

    def requirements(self, snapshot: Snapshot) -> Iterator[tuple[str, str]]:
        for name, asked in super().requirements(snapshot):
            yield from ((name.format(one), asked) for one in snapshot.moved_critical)

    def readings(self, decision: CandidateDecision) -> Iterator[Reading]:
        for id_, gate in decision.gates.critical_failures.items():
            yield Reading(self.name.format(id_), gate)
