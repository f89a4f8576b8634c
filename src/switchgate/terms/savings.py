"""The term on cost: a candidate must save enough of what the control costs."""

from collections.abc import Iterator

from switchgate.schemas.decision import Gate
from switchgate.schemas.wording import percent
from switchgate.stats.gates import savings_gate
from switchgate.stats.power import Simulation, Statuses
from switchgate.stats.savings import cost_ratio
from switchgate.terms.term import Observed, Term, span_of


class Savings(Term):
    key, contract_key, name = "savings", "min_savings", "Savings"
    is_ceiling = False

    def measure(self, observed: Observed) -> Gate | None:
        if (limit := self.limit(observed.contract)) is None:
            return None
        return savings_gate(cost_ratio(observed.tallies), limit, observed.errors)

    def simulate(self, simulation: Simulation, seen: Observed | None) -> Iterator[Statuses]:
        """Costs cannot be assumed, so savings enter only the chances of a follow-up."""
        limit = self.limit(simulation.design.contract)
        if seen and limit is not None and (costs := cost_ratio(seen.tallies)):
            yield simulation.savings(simulation.design.costs_at_size(costs, seen.rates.size), limit)

    def reason(self, subject: str, gate: Gate, observed: Observed) -> str:
        if gate.estimate is None:
            return "Savings cannot be measured, because the control's answers cost nothing."
        required = f"the {percent(gate.limit)} required"
        finding = {
            "pass": f"are at least {percent(gate.lower)}, which meets {required}",
            "fail": f"are at most {percent(gate.upper)}, short of {required}",
            "uncertain": f"lie between {span_of(gate)}, on both sides of {required}",
        }
        return f"Savings {finding[gate.status]}."

    def remedy(self, gate: Gate, observed: Observed) -> str | None:
        if gate.estimate is None:
            return 'Give the control its real price, or set min_savings = "none".'
        return None
