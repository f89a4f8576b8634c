"""The terms on losses: over all traffic, in each critical category, and by outright failure."""

from collections.abc import Iterator, Sequence

from switchgate.schemas.contract import Contract
from switchgate.schemas.decision import CandidateDecision, Gate
from switchgate.schemas.snapshot import Snapshot
from switchgate.stats.gates import RateGate, failures_gate, gross_gate, net_gate
from switchgate.stats.power import Simulation, Statuses
from switchgate.stats.tally import Rates, Tally
from switchgate.terms.term import Observed, Reading, Term, ceiling_reason

NET_NAME = "Overall net loss"


class OverallLoss(Term):
    key, contract_key, name = "overall", "allowed_loss", "Overall loss"

    def measure(self, observed: Observed) -> Gate:
        contract = observed.contract
        return self._gate(contract)(observed.rates, contract.allowed_loss, observed.errors)

    def simulate(self, simulation: Simulation, seen: Observed | None) -> Iterator[Statuses]:
        contract = simulation.design.contract
        yield simulation.overall(self._gate(contract), contract.allowed_loss)

    def reason(self, subject: str, gate: Gate, observed: Observed) -> str:
        return ceiling_reason(self._name(observed.contract), gate)

    def awaits_unresolved(self, subject: str, observed: Observed) -> bool:
        return _more_unresolved_than_lost(observed.tallies)

    def requirements(self, snapshot: Snapshot) -> Iterator[tuple[str, str]]:
        for _, asked in super().requirements(snapshot):
            yield self._name(snapshot.contract), asked

    def readings(self, decision: CandidateDecision) -> Iterator[Reading]:
        # A decision does not name its measure, but only the net one has a gate on failures.
        gates = decision.gates
        yield Reading(NET_NAME if gates.failures else self.name, gates.overall, decision.pairs)

    def _gate(self, contract: Contract) -> RateGate:
        return net_gate if contract.measure == "net" else gross_gate

    def _name(self, contract: Contract) -> str:
        return NET_NAME if contract.measure == "net" else self.name


class CriticalLoss(Term):
    """A good average must not hide a category in which the candidate fails."""

    key, contract_key, name = "critical", "allowed_critical_loss", "Loss in {} (critical)"

    def measure(self, observed: Observed) -> dict[str, Gate]:
        limit = observed.contract.allowed_critical_loss
        return {
            tally.stratum: gross_gate(Rates.of([tally]), limit, observed.errors)
            for tally in observed.tallies
            if tally.critical
        }

    def simulate(self, simulation: Simulation, seen: Observed | None) -> Iterator[Statuses]:
        design = simulation.design
        for stratum in design.strata:
            if stratum.critical:
                yield simulation.within(stratum, gross_gate, design.contract.allowed_critical_loss)

    def reason(self, subject: str, gate: Gate, observed: Observed) -> str:
        return ceiling_reason(f'Loss in the critical category "{subject}"', gate)

    def awaits_unresolved(self, subject: str, observed: Observed) -> bool:
        own = [tally for tally in observed.tallies if tally.stratum == subject]
        return _more_unresolved_than_lost(own)

    def requirements(self, snapshot: Snapshot) -> Iterator[tuple[str, str]]:
        for name, asked in super().requirements(snapshot):
            yield from ((name.format(one), asked) for one in snapshot.contract.critical)

    def readings(self, decision: CandidateDecision) -> Iterator[Reading]:
        for category, gate in decision.gates.critical.items():
            yield Reading(self.name.format(category), gate, decision.pairs_by_stratum[category])


class Failures(Term):
    """Under the net measure wins offset losses, but they never offset a failed answer."""

    key, contract_key, name = "failures", "allowed_loss", "Failed or malformed answers"

    def limit(self, contract: Contract) -> float | None:
        return contract.allowed_loss if contract.measure == "net" else None

    def measure(self, observed: Observed) -> Gate | None:
        limit = self.limit(observed.contract)
        return failures_gate(observed.rates, limit, observed.errors) if limit else None

    def simulate(self, simulation: Simulation, seen: Observed | None) -> Iterator[Statuses]:
        if limit := self.limit(simulation.design.contract):
            yield simulation.overall(failures_gate, limit)

    def awaits_unresolved(self, subject: str, observed: Observed) -> bool:
        return sum(tally.cut_off - tally.failures for tally in observed.tallies) > 0


def _more_unresolved_than_lost(tallies: Sequence[Tally]) -> bool:
    return sum(tally.pairs.unresolved - tally.pairs.loss for tally in tallies) > 0
