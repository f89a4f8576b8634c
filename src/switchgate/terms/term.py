"""What a term is: its key in the contract, its bounds, its wording and its chance of passing."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from switchgate.schemas.contract import Contract
from switchgate.schemas.decision import CandidateDecision, Gate, PairCounts
from switchgate.schemas.snapshot import Snapshot
from switchgate.schemas.wording import lower_first, percent
from switchgate.stats.gates import ErrorRates, error_rates
from switchgate.stats.power import Simulation, Statuses
from switchgate.stats.tally import Rates, Tally

if TYPE_CHECKING:
    from switchgate.store.runs import Run

STATUS_WORDS = {"pass": "passed", "fail": "failed", "uncertain": "uncertain"}


@dataclass(frozen=True)
class Observed:
    """What a Run saw of one candidate, as figures."""

    contract: Contract
    # How many candidates share the chance of a wrong switch.
    candidates: int
    tallies: Sequence[Tally]
    # For a term that keeps files of its own. Simulated figures come from no Run.
    run: "Run | None" = None
    candidate: str = ""

    @property
    def errors(self) -> ErrorRates:
        return error_rates(self.contract, self.candidates)

    @property
    def rates(self) -> Rates:
        return Rates.of(self.tallies)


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


class Term(ABC):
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

    @abstractmethod
    def measure(self, observed: Observed) -> Gate | dict[str, Gate] | None:
        """Its gate, its gates by subject, or None where it does not apply."""

    def simulate(self, simulation: Simulation, seen: Observed | None) -> Iterable[Statuses]:
        """Each gate's status in each simulated Run. A plan has `seen` nothing yet."""
        return ()

    def reason(self, subject: str, gate: Gate, observed: Observed) -> str:
        return ceiling_reason(f"The share of {lower_first(self.name)}", gate)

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
            yield Reading(self.name, gate, is_ceiling=self.is_ceiling)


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
