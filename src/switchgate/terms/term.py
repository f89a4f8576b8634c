"""What a term is: its key in the contract, what its gates ask, and its wording."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from switchgate.schemas.contract import Contract
from switchgate.schemas.decision import CandidateDecision, Gate, PairCounts
from switchgate.schemas.route import NamedRoute
from switchgate.schemas.snapshot import Snapshot
from switchgate.schemas.wording import lower_first, percent
from switchgate.stats.gates import (
    OVERALL,
    Criterion,
    ErrorRates,
    RateCriterion,
    error_rates,
    fixed_gate,
    on_route,
)
from switchgate.stats.sequence import Prefix
from switchgate.stats.tally import Tally

if TYPE_CHECKING:
    from switchgate.store.runs import Run

STATUS_WORDS = {"pass": "passed", "fail": "failed", "uncertain": "uncertain"}


@dataclass(frozen=True)
class Observed:
    """What a Run saw of one candidate, as figures."""

    contract: Contract
    # How many candidates share the chance of a wrong switch.
    candidates: int
    # By stratum.
    tallies: Sequence[Tally]
    # That of the whole sample, whose conversations may span strata.
    conversation_factor: float = 1.0
    recall: float = 1.0
    # In a sequential Run, what the gates read: over all traffic, and by critical category.
    prefixes: Mapping[str, Prefix] | None = None
    # For a term that keeps files of its own. Simulated figures come from no Run.
    run: "Run | None" = None
    route: NamedRoute | None = None

    @property
    def errors(self) -> ErrorRates:
        return error_rates(self.contract, self.candidates, self.recall)

    def tallies_of(self, category: str) -> list[Tally]:
        """The pairs that speak for a critical category, or for all of the traffic."""
        if self.prefixes:
            read = self.prefixes[category]
            whole = Tally(category, 1, read.conversation_factor, read.figures)
            return [whole] if read.figures else []
        if category != OVERALL:
            return [tally for tally in self.tallies if tally.stratum == category]
        return [
            replace(one, conversation_factor=max(one.conversation_factor, self.conversation_factor))
            for one in self.tallies
        ]

    def gate(self, asked: Criterion) -> Gate | None:
        """None for a category that stays on the control, or that a benchmark has no example of."""
        if not (criterion := on_route(asked, self.route)):
            return None
        tallies = self.tallies_of(criterion.category)
        read = [pair for tally in tallies for pair in tally.figures]
        if self.prefixes:
            gate = self.prefixes[criterion.category].gate(criterion, self.errors)
            read = read[: gate.pairs.total if gate.pairs else 0]
        elif tallies:
            gate = fixed_gate(criterion, tallies, self.errors)
        else:
            return None
        if not (isinstance(criterion, RateCriterion) and criterion.is_judged):
            return gate
        disputed = sum(
            one.basis == "disputed" and criterion.mark(one).unresolved > 0 for one in read
        )
        return gate.model_copy(update={"disputed": disputed})


class Reading(NamedTuple):
    """One row of a table of terms, worded once for the terminal and for every report."""

    name: str
    gate: Gate
    # The pairs that a loss was counted over.
    pairs: PairCounts | None = None
    # Whether the limit is one to stay under, as for a loss, or to reach.
    is_ceiling: bool = True
    # Where its figures are counts and not shares, the number of examples that they are of.
    out_of: int | None = None

    def figure(self, value: float | None) -> str:
        return f"{value:.0f}" if self.out_of else percent(value)

    @property
    def estimate(self) -> float | None:
        """No loss among pairs of which none was resolved is no finding of 0%."""
        unmeasured = self.pairs and self.pairs.unresolved == self.pairs.total
        return None if unmeasured else self.gate.estimate

    @property
    def observed(self) -> str:
        return self.figure(self.estimate) + (f" of {self.out_of}" if self.out_of else "")

    @property
    def bounds(self) -> str:
        gate = self.gate
        if gate.lower is None:
            return "n/a"
        is_exact = self.out_of and gate.lower == gate.upper
        return "exact" if is_exact else f"{self.figure(gate.lower)} to {self.figure(gate.upper)}"

    @property
    def limit(self) -> str:
        return f"{'at most' if self.is_ceiling else 'at least'} {self.figure(self.gate.limit)}"

    @property
    def status(self) -> str:
        return STATUS_WORDS[self.gate.status]

    def cells(self) -> dict[str, str]:
        return {
            "Term": self.name,
            "Observed": self.observed,
            "Bounds": self.bounds,
            "Contract": self.limit,
            "Result": self.status,
        }


class Term:
    """One condition for a switch. The defaults suit a share that must stay under its limit.

    A term has one gate, or one for each subject such as a category. A lone gate's subject is "".
    """

    # Its key under "gates" in a decision, and the key of its limit in the contract.
    key: str
    contract_key: str | None = None
    name: str
    is_ceiling = True
    # Whether it is measured on the sample, so that another sample could change its outcome.
    is_sampled = True

    def limit(self, contract: Contract) -> float | None:
        """None where the contract does not hold candidates to this term."""
        limit: float | None = dict(contract).get(self.contract_key or "")
        return limit

    def limit_fault(self, value: object) -> str | None:
        """What is wrong with this value of its key, for a key that `Contract` does not declare."""
        is_share = isinstance(value, float) and 0 < value < 1
        return None if is_share else "must lie between 0 and 1. Write 0.1 for 10%."

    def criteria(self, contract: Contract) -> dict[str, Criterion]:
        """What each of its gates asks of the sample, by subject. Empty where it does not apply."""
        return {}

    def gate_name(self, contract: Contract) -> str | None:
        """Stored with its gate, where a reader of the decision alone could not work it out."""
        return None

    def measure(self, observed: Observed) -> Gate | dict[str, Gate] | None:
        """Its gate, its gates by subject, or None where it does not apply."""
        gates = {
            subject: gate.model_copy(update={"name": self.gate_name(observed.contract)})
            for subject, criterion in self.criteria(observed.contract).items()
            if (gate := observed.gate(criterion))
        }
        return gates.get(OVERALL, gates) or None

    def reason(self, subject: str, gate: Gate, observed: Observed) -> str:
        return ceiling_reason(f"The share of {lower_first(gate.name or self.name)}", gate)

    def awaits_unresolved(self, subject: str, observed: Observed) -> bool:
        """Whether unresolved pairs, more than the size of the sample, keep this gate open."""
        return False

    def remedy(self, gate: Gate, observed: Observed) -> str | None:
        """What would settle its open gate, where a larger sample would not."""
        return None

    def details(self, observed: Observed) -> dict[str, object]:
        """The further fields of a decision that it fills in."""
        return {}

    def code(self) -> list[Callable[..., Any]]:
        """The functions that it rests on. In an extension, a change to them is a new contract."""
        return [self.measure]

    def requirements(self, snapshot: Snapshot) -> Iterator[tuple[str, str]]:
        """For a plan, the name of each of its gates and what that asks for."""
        if (limit := self.limit(snapshot.contract)) is not None:
            yield self.name, f"{'at most' if self.is_ceiling else 'at least'} {percent(limit)}"

    def readings(self, decision: CandidateDecision) -> Iterator[Reading]:
        for gate in decision.gates.of(self.key).values():
            yield Reading(gate.name or self.name, gate, is_ceiling=self.is_ceiling)


def ceiling_reason(subject: str, gate: Gate) -> str:
    allowed = f"the {percent(gate.limit)} allowed"
    finding = {
        "pass": f"is at most {percent(gate.upper)}, within {allowed}",
        "fail": f"is at least {percent(gate.lower)}, above {allowed}",
        "uncertain": f"lies between {span_of(gate)}, on both sides of {allowed}",
    }
    return f"{subject} {finding[gate.status]}."


def span_of(gate: Gate) -> str:
    return f"{percent(gate.lower)} and {percent(gate.upper)}"
