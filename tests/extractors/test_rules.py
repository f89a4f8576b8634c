"""What each field rule lets pass, and what counts as the known answer."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from switchgate.schemas.contract import Contract
from switchgate.schemas.field_rules import read_rules
from switchgate.schemas.prompt import Prompt
from switchgate.tasks.engine.fields import FieldRules, as_answer
from switchgate.tasks.engine.truth import Marker
from switchgate.tasks.engine.unused_rules import UnusedRules
from tests.extractors.helpers import calling, says

CENT, ONE = {"tolerance": 0.01}, {"tolerance": 1}


def differing(rules, first, second):
    found = FieldRules(read_rules(rules)).answers(first, second)
    return sorted({".".join(one.place.path) for one in found.fields if not one.agrees})


@pytest.mark.parametrize(
    ("rules", "first", "second", "expected"),
    [
        ({}, {"a": 1, "b": None}, {"a": True}, ["a", "b"]),
        ({}, {"a": []}, {"a": {}}, ["a"]),
        ({"a": "ignore"}, {"a": 1, "b": 1}, {"b": 2}, ["b"]),
        ({"a": CENT}, {"a": 1.1}, {"a": 1.11}, []),
        ({"a": CENT}, {"a": 1.1}, {"a": 1.1101}, ["a"]),
        ({"a": CENT}, {"a": "1.10"}, {"a": "1.101"}, []),
        ({"a": CENT}, {"a": 1.1}, {"a": "1.1"}, ["a"]),
        ({"a": ONE}, {"a": True}, {"a": False}, ["a"]),
        ({"a": ONE}, '{"a": NaN}', '{"a": Infinity}', ["a"]),
        ({"a": ONE}, '{"a": 1e999999999}', {"a": 1}, ["a"]),
        ({"a": "casefold"}, {"a": ["Straße"]}, {"a": ["STRASSE"]}, []),
        ({"a": "unordered"}, {"a": [1, 2, 2]}, {"a": [2, 1, 2]}, []),
        ({"a": "unordered"}, {"a": [1, 2, 2]}, {"a": [2, 1, 1]}, ["a.*"]),
        ({"a": "unordered"}, {"a": [1, 2]}, {"a": [2, 1, 1]}, ["a.*"]),
        ({"a": "unordered"}, {"a": [[1, 2], [3]]}, {"a": [[3], [2, 1]]}, ["a.*"]),
        ({"a": "unordered"}, {"a": [*range(500)]}, {"a": [*range(500)][::-1]}, []),
        ({"a": "unordered"}, {"a": [*range(500)]}, {"a": [*range(1, 501)]}, ["a.*"]),
        # Pairing the equal items first would leave 1 with 3.
        ({"a": "unordered", "a.*": ONE}, {"a": [1, 2]}, {"a": [2, 3]}, []),
        ({}, {"a": [1, 2]}, {"a": [2, 1]}, ["a"]),
        ({"a.*.n": "ignore"}, {"a": [{"n": 1, "p": 1}]}, {"a": [{"n": 2, "p": 2}]}, ["a.*.p"]),
        ({"a.*.n": "ignore"}, {"a": [{"n": 1}]}, {"a": [{"n": 1}, {"n": 2}]}, ["a.*"]),
        ({"*.n": "ignore"}, [{"n": 1}], [{"n": 2}], []),
        ({"a.0": "ignore"}, {"a": [1, 2]}, {"a": [3, 2]}, []),
        ({"a": {"b": "ignore"}}, {"a": {"b": 1}, "b": 1}, {"a": {"b": 2}, "b": 2}, ["b"]),
        ({"a.b": "ignore"}, {"a.b": 1}, {"a.b": 2}, []),
        ({"*": "ignore", "a": "exact"}, {"a": 1, "b": 1}, {"a": 2, "b": 2}, ["a"]),
        ({"a": "ignore", "a.id": "exact"}, {"a": {"id": 1, "x": 1}}, {}, ["a.id"]),
        ({"*": "ignore", "(text)": "ignore"}, {"a": 1}, "Sorry.", ["(whole answer)"]),
        ({"*": "ignore"}, "Yes", "No", ["(text)"]),
        ({"(text)": "casefold"}, "Refund", " refund\n", []),
        ({}, "[" * 900 + "1" + "]" * 900, "[" * 900 + "2" + "]" * 900, ["(text)"]),
    ],
    ids=lambda value: str(value)[:24],
)
def test_rules_on_json_answers(rules, first, second, expected):
    assert differing(rules, says(first), says(second)) == expected
    assert differing(rules, says(second), says(first)) == expected


def test_rules_reach_the_arguments_of_any_tool_or_of_one():
    first = calling(("pay", {"sum": 1}), ("pay", {"sum": 5}), ("log", {"sum": 1}))
    second = calling(("log", {"sum": 1.001}), ("pay", {"sum": 5.001}), ("pay", {"sum": 1}))

    assert differing({}, first, second) == ["log.sum", "pay.sum"]
    assert differing({"pay.sum": CENT}, first, second) == ["log.sum"]
    assert differing({"sum": CENT}, first, second) == []
    assert differing({"*": "ignore"}, first, calling(("pay", {"sum": 1}))) == ["(tool)"]


def test_a_rule_on_the_text_beside_a_call_does_not_excuse_its_input():
    first, second = calling(("sql", "SELECT 1"), text="Wait."), calling(("sql", "DROP t"))

    assert differing({"(text)": "ignore"}, first, second) == ["sql"]


KEYS = st.sampled_from("abc")
VALUES = st.recursive(
    st.sampled_from([None, True, 0, 1, 1.5, "x", "X"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)
ANSWERS = st.fixed_dictionaries({}, optional=dict.fromkeys("abc", VALUES)).map(says)
RULES = st.dictionaries(
    st.lists(st.sampled_from("abc*"), min_size=1, max_size=2).map(".".join),
    st.sampled_from(["exact", "ignore", "unordered", "casefold", "judge", ONE]),
    max_size=3,
)


@given(RULES, ANSWERS, ANSWERS)
def test_agreement_is_mutual_and_a_blend_differs_only_where_judges_decide(written, first, second):
    rules = FieldRules(read_rules(written))
    found = rules.answers(first, second)

    assert rules.answers(first, first).agrees
    assert found.agrees == rules.answers(second, first).agrees
    assert found.agrees or differing({}, first, second)
    if not found.faults:
        blended = rules.answers(first, as_answer(found.blend))
        assert (blended.faults, blended.agrees) == (0, found.agrees)


@pytest.mark.parametrize(
    ("contract", "truth", "answer", "right"),
    [
        ({}, "B", says(" B\n"), True),
        ({}, "B", says('"B"'), True),
        ({}, "B", says("b"), False),
        ({"fields": {"(text)": "casefold"}}, "B", says("b"), True),
        ({}, "1.1", says("1.10"), True),
        ({"compare": "exact"}, "1.1", says("1.10"), False),
        ({"compare": "exact"}, "3", says("3"), True),
        ({}, "3", says({"stars": "3"}), True),
        ({}, "true", says({"spam": True}), True),
        ({}, "B", says({"label": "B", "why": "So."}), False),
        ({"fields": {"why": "ignore"}}, "B", says({"label": "B", "why": "So."}), True),
        ({}, '{"a": 1}', says({"a": 1, "b": 2}), False),
        ({"fields": {"a": CENT}}, '{"a": 1}', calling(("file", {"a": 1.001})), True),
        ({}, '{"a": 1}', calling(("file", {"a": 1}), ("file", {"a": 1})), False),
        ({}, says({"role": "assistant"} | calling(("a", {})))["content"], calling(("a", {})), True),
        (
            {},
            says({"role": "assistant"} | calling(("a", {})))["content"],
            calling(("b", {})),
            False,
        ),
        ({}, '{"role": "assistant", "tool_calls": [1]}', says("x"), False),
    ],
)
def test_what_counts_as_the_known_answer(contract, truth, answer, right):
    terms = Contract(**{"min_savings": 0, "monthly_volume": 1, "compare": "json"} | contract)

    assert Marker(terms).against(truth, answer).agrees == right


def test_a_schema_bears_out_a_rule_even_where_it_refers_to_itself():
    node = {"properties": {"note": {}, "parts": {"items": {"$ref": "#/$defs/node"}}}}
    schema = {"$defs": {"node": node}, "anyOf": [{"$ref": "#/$defs/node"}, {"$ref": "#"}]}
    tool = {"type": "function", "function": {"name": "file", "parameters": schema}}
    unused = UnusedRules(["parts.*.note", "file.note", "parts.note"])

    unused.see_request(Prompt([], [tool]))

    assert unused.paths == ["parts.note"]
