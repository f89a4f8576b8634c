"""Real exports from public projects, against their model-labelled readiness."""

import csv
import json
from collections import Counter, defaultdict

import pytest

from tests.ingest.logs import readiness_of, records_of
from tests.public_data import public_data

TRAFFIC, CASES = public_data("traffic"), public_data("cases")
FLAGS = {"tool_schema_missing", "ends_on_assistant", "vendor_reasoning"}

# The labels count every span. These are the calls that remain once nested copies are merged.
MERGED = {
    "langfuse/agent_prism_1.trace.json": ["replayable"],
    "langfuse/agent_prism_3.trace.json": ["replayable", "no_input"],
    "langfuse/agno-2025-06-11.trace.json": ["replayable", "flattened"],
    "otel_genai/agentevals_jaeger_legacy_attrs.json": ["replayable"] * 2,
    "otel_genai/agentevals_tempo_legacy_attrs.json": ["replayable"] * 2,
    "otel_genai/strands_adk_live.json": ["replayable"] * 2,
}


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


LABELS = defaultdict(list)
for row in rows_of(TRAFFIC / "LABELS.tsv"):
    LABELS[row["file"]].append(row)


def verdict(record):
    return ",".join(sorted(record["reasons"])) or "replayable"


@pytest.mark.parametrize("name", LABELS)
def test_each_file_has_its_labelled_readiness(name):
    verdicts = [verdict(record) for record in records_of(TRAFFIC / name)]
    labelled = MERGED.get(name) or [row["verdict"] for row in LABELS[name]]
    if name.startswith(("langfuse", "otel_genai", "openinference")):
        assert Counter(verdicts) == Counter(labelled)
    else:
        assert verdicts == labelled


@pytest.mark.parametrize("name", [name for name in LABELS if name.endswith(".jsonl")])
def test_replayable_records_have_their_labelled_flags(name):
    for record, row in zip(records_of(TRAFFIC / name), LABELS[name], strict=True):
        if record["replayable"]:
            assert FLAGS & set(record["flags"]) == FLAGS & set(row["flags"].split(",")), row


@pytest.mark.parametrize("name", [name for name in LABELS if "streamed" in name])
def test_streamed_replies_are_joined(name):
    answers = [record["output"] for record in records_of(TRAFFIC / name)]
    calls = [
        call["function"] for answer in answers if answer for call in answer.get("tool_calls", [])
    ]
    assert any(answer and answer["content"] for answer in answers)
    assert "San Francisco" in json.loads(calls[-1]["arguments"])["location"]


@pytest.mark.parametrize("case", rows_of(CASES / "CASES.tsv"), ids=lambda case: case["file"])
def test_each_reported_fault_has_its_result(case):
    records = records_of(*(CASES / name for name in case["file"].split(" + ")))
    assert " | ".join(map(verdict, records)) == case["expected_per_record"]


def test_what_the_reported_faults_recover():
    def records(number):
        return records_of(CASES / f"{number:02}_*")

    assert records(1)[0]["messages"][0]["content"] == 'Define "neap",\nin one line.'
    assert records(1)[0]["output"]["content"] == 'A "weak" tide.'
    assert [len(records(2)[0][part]) for part in ("messages", "tools")] == [2, 1]
    assert records(8)[0]["messages"][0] == {"role": "system", "content": "Answer in metres."}
    assert records(15)[0]["output"]["content"] == "4.1 m"
    assert [record["output"]["content"] for record in records(18)] == ["Four", "Six"]
    assert records(20)[0]["reasons"][0] == "server_state"


@pytest.mark.parametrize(
    ("number", "tool_schema", "production_output", "warnings"),
    [
        (2, 1, 1, []),
        (4, 0, 1, ["tool_schema_missing"]),
        (13, None, 0, []),
        (14, None, 1, ["silent_loss"]),
        (19, None, 0, ["ambiguous_batch_id"]),
        (21, None, 0, ["vendor_reasoning"]),
    ],
)
def test_what_the_reported_faults_lower(cli, number, tool_schema, production_output, warnings):
    found = readiness_of(cli, "check", CASES / f"{number:02}_*")
    assert found["coverage"]["tool_schema"] == tool_schema
    assert found["coverage"]["production_output"] == production_output
    assert [warning["code"] for warning in found["warnings"]] == warnings


@pytest.mark.parametrize(
    ("name", "verdicts", "answers"),
    [
        ("24_*", ["replayable"], 1),
        ("25_*", ["redacted"] * 2, 2),
        ("26_*", ["no_input"] * 3, 3),
        ("31_*", ["replayable"] * 2, 2),
        ("32_*", ["replayable"], 0),
        ("34_*", ["replayable"], 1),
        ("strands_*", ["replayable", "truncated", "truncated"], 1),
        ("braintrust_*", ["server_state"], 1),
        ("vercel_*", ["replayable"] * 4, 4),
        ("mlflow_*", ["replayable"] * 7, 7),
    ],
)
def test_each_log_that_was_once_misread(name, verdicts, answers):
    records = records_of(public_data("reports") / name)
    assert [verdict(record) for record in records] == verdicts
    assert sum(bool(record["output"]) for record in records) == answers
    with_schema = ["json_schema" in str(record["settings"]) for record in records]
    assert sum(with_schema) == (name in ("24_*", "vercel_*"))
