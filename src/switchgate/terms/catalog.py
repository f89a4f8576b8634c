"""The list of terms. The verdict, the plan, the terminal, the reports and the JSON all read it."""

from switchgate.schemas.extension import Extension
from switchgate.terms.latency import Latency
from switchgate.terms.loss import CriticalFailures, CriticalLoss, Failures, OverallLoss
from switchgate.terms.savings import Savings
from switchgate.terms.term import Term

TERMS: list[Term] = [
    OverallLoss(),
    CriticalLoss(),
    Failures(),
    CriticalFailures(),
    Latency(),
    Savings(),
]

extension = Extension(terms=TERMS)
