"""A user's pattern finds what Python's would, or is refused by name. It never hangs."""

import re

import pytest

from switchgate.schemas import pattern
from switchgate.schemas.pattern import UserPattern
from tests.ingest.logs import call, readiness_of, user, write, write_monitor

TEXTS = ["", "I need a LAWYER", "lawyer\nnow", "a\nlawyer", "Größe 42", "no no", "a.b*"]


@pytest.mark.parametrize(
    "written",
    [
        *(r"(?i).*lawyer.*", r".*?lawyer$", r".*", r".*+x", r".*|x", r"^.*lawyer", r"^\w+ \d+\Z"),
        *(r"\b(\w+) \1\b", r"(?<!a\s)lawyer", r"\A(?!I)(?>.*?law)yer", r"\.b\*", r"(?s).*a.law"),
    ],
)
def test_a_pattern_finds_what_pythons_does(written):
    found = [UserPattern(written, "The rule").is_in(text) for text in TEXTS]
    assert found == [bool(re.search(written, text)) for text in TEXTS]


def test_an_accent_matches_in_either_spelling():
    spellings = "r\u00e9sili", "re\u0301sili"
    assert all(UserPattern(one, "The rule").is_in(two) for one in spellings for two in spellings)


def test_a_pattern_that_opens_with_anything_reads_long_prompts(cli):
    write("logs/a.jsonl", [call("word " * 10_000 + "Lawyer" * (n % 2)) for n in range(30)])
    write_monitor("[categories.legal]\nmatch = '(?i).*lawyer.*'")
    cli("ingest", "monitor.toml")
    found = readiness_of(cli, "categories", "list", "monitor.toml")
    assert "'records': 15" in str(found)


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ("[categories.plain]\nmatch = '{}'", "match of [categories.plain]"),
        ("system_prompt = 'pattern'\nsystem_prompt_pattern = '{}'", "system_prompt_pattern"),
    ],
)
def test_a_pattern_that_would_hang_is_named(cli, monkeypatch, setting, named):
    monkeypatch.setattr(pattern, "SPARE_SECONDS", 0.05)
    text = "a" * 60 + "!"
    write("logs/a.jsonl", [call([{"role": "system", "content": text}, user(text)])])
    write_monitor(setting.format("^(a|aa)+$"))
    done = cli("ingest", "monitor.toml")
    assert done.code == 2 and named in done.err
