"""Pairs made by hand, as the gates see them."""

from switchgate.schemas.contract import Contract
from switchgate.schemas.rows import PairFigures
from switchgate.stats.tally import Tally
from switchgate.terms.catalog import TERMS
from switchgate.terms.term import Observed
from switchgate.terms.verdict import gates_of

KINDS = {
    "failed": {"outcome": "loss", "basis": "failed_call", "candidate_answered": False},
    "malformed": {"outcome": "loss", "basis": "broke_schema"},
    "capped": {"outcome": "unresolved", "basis": "output_cap", "candidate_capped": True},
    "disputed": {"outcome": "unresolved", "basis": "disputed"},
}


def pair(kind="level", costs=(None, None), **more):
    """`kind` is an outcome by the judges, or one of KINDS."""
    usual = {"outcome": kind, "basis": "judges", "candidate_answered": True, "candidate": "small"}
    priced = dict(zip(("control_usd", "candidate_usd"), costs, strict=True))
    unknown = dict.fromkeys(PairFigures.__struct_fields__)
    return PairFigures(**unknown | usual | priced | KINDS.get(kind, {}) | more)


def tally(size=150, costs=(), stratum="all", share=1.0, factor=1.0, **counts):
    """So many pairs of each kind, and the rest level."""
    kinds = [kind for kind, count in counts.items() for _ in range(count)]
    kinds += ["level"] * (size - len(kinds))
    priced = costs or [(None, None)] * size
    return Tally(stratum, share, factor, [pair(*one) for one in zip(kinds, priced, strict=True)])


def contract(**terms):
    return Contract(**{"min_savings": "none", "monthly_volume": 1} | terms)


def gates(*tallies, recall=1.0, **terms):
    return gates_of(TERMS, Observed(contract(**terms), 1, tallies, recall=recall))
