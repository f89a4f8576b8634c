"""The term on cost: a candidate must save enough of what the control costs."""

from switchgate.schemas.contract import Contract
from switchgate.schemas.decision import Gate
from switchgate.schemas.wording import percent
from switchgate.stats.gates import OVERALL, Criterion, SavingsCriterion
from switchgate.terms.term import Observed, Term, span_of


class Savings(Term):
    key, contract_key, name = "savings", "min_savings", "Savings"
    is_ceiling = False

    def criteria(self, contract: Contract) -> dict[str, Criterion]:
        limit = self.limit(contract)
        return {} if limit is None else {OVERALL: SavingsCriterion(limit)}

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
