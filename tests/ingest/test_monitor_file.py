from pathlib import Path

import pytest

from switchgate.schemas.monitor_file import load_monitor
from tests.ingest.logs import monitor_text

CLEAN = monitor_text('since = "2026-03-01"\nwindow = "30d"', "# Café")


def saved(content):
    Path("monitor.toml").write_bytes(content.encode() if isinstance(content, str) else content)
    return "monitor.toml"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n\n").rstrip(),
        CLEAN.replace('"2026-03-01"', "2026-03-01"),
        CLEAN.replace('"2026-03-01"', "2026-03-01T01:00:00+01:00"),
        CLEAN.replace('"30d"', '"30 Days"'),
        CLEAN.replace('["logs"]', '"logs"'),
        CLEAN.replace("1000", "1_000"),
    ],
    ids=range(8),
)
def test_a_file_reads_like_the_clean_one(text):
    assert load_monitor(saved(text)) == load_monitor(saved(CLEAN))


FAULTS = {
    'monitor.toml:6: traffic.windw is not a known key. Did you mean "window"?': ("window", "windw"),
    "It belongs under [run]": ('window = "30d"', "sample_size = 50"),
    "budget.run_ceiling_usd is required": ("run_ceiling_usd = 5", ""),
    "with the year first": ("2026-03-01", "01/03/2026"),
    "as a fraction": ("0.2", "20"),
    "straight quotes": ('"bot"', "\u201cbot\u201d"),
    'Did you mean "openai"?': ("openai:", "opnai:"),
    "not a regular expression": ('window = "30d"', "system_prompt_pattern = '('"),
    "nested too deeply": ('"30d"', "[" * 5000),
    "bytes at most": ("Café", "x" * 1_000_000),
}


@pytest.mark.parametrize("said", FAULTS)
def test_a_fault_is_named_with_its_fix(cli, said):
    done = cli("readiness", saved(CLEAN.replace(*FAULTS[said])))
    assert done.code == 2 and said in done.err


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_refused(cli, encoding):
    done = cli("readiness", saved(CLEAN.encode(encoding)))
    assert done.code == 2 and "Save it as UTF-8" in done.err


def test_a_key_pasted_into_the_file_is_not_echoed(cli):
    entry = '[models.a]\nhost = "openai"\nmodel = "a"\napi_key = "sk-1"\napi_key_env = "sk-2"'
    done = cli("readiness", saved(CLEAN + entry))
    assert done.code == 2 and "api_key_env" in done.err and "sk-" not in done.err


def test_a_missing_file_points_to_init(cli):
    assert "switchgate init" in cli("ingest", "absent.toml").err
