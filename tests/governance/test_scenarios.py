"""The worked example, by the commands that its README gives."""

import re
import shlex
from pathlib import Path

from examples.governance.sandbox import sandbox
from tests.governance.steward import read_sheet


def codes(findings):
    return [(one["code"], one["subject"]) for one in findings]


def test_the_three_scenarios(tmp_path, cli):
    with sandbox(tmp_path):
        commands = re.findall(r"^switchgate (.+)", Path("README.md").read_text(), re.MULTILINE)
        results = [cli(*shlex.split(command), "--json") for command in commands]
        topped_up = cli("plan", "monitor.toml", "--benchmark", "golden", "--json")
    _, imported, refused, top_up, aligned, reviewed, *results = results
    partial, calibrated, plan, _, sheet, drift, record = results

    gap = imported.json["alignment"][0]
    assert (imported.json["size"], gap["examples"], gap["blocking"]) == (1200, 24, True)
    assert (gap["traffic_share"], gap["benchmark_share"]) == (0.41, 0.02)
    assert (refused.code, [one["code"] for one in refused.json["refusals"]]) == (3, ["blind_spot"])
    assert [round(one["benchmark_share"], 2) for one in top_up.json["alignment"]] == [
        0.41,
        0.3,
        0.19,
        0.1,
    ]
    assert (aligned.code, aligned.json["size"], topped_up.json["status"]) == (0, 1994, "ready")
    assert reviewed.json["findings"] == []

    assert partial.code == 3
    assert partial.json["refusals"][0]["figures"] == {"failure_category": "wrong order"}
    figures = [
        (one["overall"], one["adversarial"], one["passed"]) for one in calibrated.json["judges"]
    ]
    assert figures == [(0.94, 0.48, False), (0.82, 0.79, False)]
    assert plan.json["panels"] == {"medium": ["judge-3", "judge-4", "judge-5"]}

    assert sheet.json["items"] == 50
    assert (drift.json["overall"], drift.json["drifted"]) == (0.61, ["accuracy", "completeness"])
    assert read_sheet("to-read.csv")[0]["answer"].startswith("Here is the answer")
    sections = {one["id"]: one for one in record.json["sections"]}
    assert codes(sections["staleness"]["findings"]) == [("benchmark_review_due", "golden: drift")]
    assert [one["state"] for one in sections.values()] == [
        *("in order", "needs attention", "needs attention", "missing", "needs attention")
    ]
