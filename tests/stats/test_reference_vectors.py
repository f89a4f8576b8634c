import json

import pytest

from switchgate.schemas.contract import Contract
from switchgate.stats.tally import size_of
from switchgate.stats.votes import passes_check
from switchgate.terms.catalog import TERMS
from switchgate.terms.term import Observed
from switchgate.terms.verdict import gates_of, verdict
from tests.public_data import public_data
from tests.stats.figures import tally

VECTORS = json.loads(public_data("decision-vectors.json").read_text())["vectors"]


def tally_of(stratum, judged):
    counts = {name: stratum[name] if judged else 0 for name in ("loss", "win", "unresolved")}
    counts["malformed"] = stratum["candidate_failed"]
    counts["level" if judged else "unresolved"] = stratum["n"] - sum(counts.values())
    costs = [(control, ours) for pairs, control, ours in stratum["costs"] for _ in range(pairs)]
    return tally(stratum["n"], costs, stratum["id"], stratum["share"], stratum["d"], **counts)


def bounds(gate):
    return pytest.approx([gate.lower, gate.upper], abs=1e-6)


@pytest.mark.parametrize("vector", VECTORS, ids=lambda vector: vector["name"])
def test_a_reference_vector_comes_out(vector):
    terms, expected = dict(vector["contract"]), vector["expected"]
    candidates = terms.pop("candidates")
    critical = [stratum["id"] for stratum in vector["strata"] if stratum["critical"]]
    tallies = [tally_of(one, passes_check(vector["canaries_caught"])) for one in vector["strata"]]

    contract = Contract(**terms, monthly_volume=1, critical=critical)
    gates = gates_of(TERMS, Observed(contract, candidates, tallies))

    assert size_of(tallies) == pytest.approx(expected["n_star"], abs=1e-6)
    assert expected["overall"] == bounds(gates.overall)
    assert expected["critical"] == {id_: bounds(gate) for id_, gate in gates.critical.items()}
    assert expected["savings"] == bounds(gates.savings)
    assert verdict(gates) == expected["verdict"]
