"""Breaks the votes, bounds, gates and ledger one operator at a time, and lists what no test sees.

python -m benchmarks.mutations [votes bounds weights gates observed roles ledger]

It edits a copy of the checkout. Each break gets a fork of this process, with the libraries loaded.
"""

import ast
import importlib
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# The files to break, and the tests that must notice.
PARTS = {
    "votes": (
        "src/switchgate/stats/votes.py",
        "tests/stats/test_rules.py tests/stats/test_edges.py",
    ),
    "bounds": (
        " ".join(f"src/switchgate/stats/{name}.py" for name in ("bounds", "gates", "savings")),
        "tests/stats/test_edges.py tests/stats/test_rules.py",
    ),
    "weights": (
        "src/switchgate/stats/tally.py tasks/governance/regression/term.py",
        "tests/stats/test_edges.py tests/stats/test_rules.py",
    ),
    "gates": (
        " ".join(f"tasks/budget/gates/{name}.py" for name in ("money", "evidence")),
        "tests/gates/test_edges.py tests/gates/test_refusals.py::test_blind_spot_at_its_thresholds",
    ),
    "observed": ("tasks/budget/gates/observed.py", "tests/gates/test_observed_control.py"),
    "roles": (
        "tasks/budget/gates/roles.py tasks/budget/gates/variable.py tasks/budget/proposal.py",
        "tests/gates/test_panels.py tests/gates/test_doubts.py tests/gates/test_refusals.py "
        "tests/governance/test_calibration.py",
    ),
    "ledger": (
        " ".join(f"src/switchgate/gateway/{name}.py" for name in ("limits", "ledger", "transport")),
        "tests/runs/test_ledger.py",
    ),
}
PAIRS = [(ast.Lt, ast.LtE), (ast.Gt, ast.GtE), (ast.Eq, ast.NotEq), (ast.And, ast.Or)]
PAIRS += [(ast.Add, ast.Sub), (ast.Mult, ast.Div)]
SWAPS = dict(PAIRS) | {second: first for first, second in PAIRS}
LIBRARIES = "great_expectations polars prefect.flow_engine scipy.stats sqlmodel alembic.command"
SECONDS_FOR_EACH = 240


def breaks(source: str) -> Iterator[tuple[str, str]]:
    """Each as a description and the broken source. Messages and annotations are left alone."""
    tree = ast.parse(source)
    in_text = {
        id(n) for text in ast.walk(tree) if isinstance(text, ast.JoinedStr) for n in ast.walk(text)
    }
    for node in ast.walk(tree):
        operators = getattr(node, "ops", None) or [getattr(node, "op", None)]
        for place, old in enumerate(operators):
            if type(old) in SWAPS and id(node) not in in_text:
                _set_operator(node, place, SWAPS[type(old)]())
                yield f"{node.lineno}: {ast.unparse(node)}", ast.unparse(tree)
                _set_operator(node, place, old)


def _set_operator(node: ast.AST, place: int, operator: ast.AST) -> None:
    if isinstance(node, ast.Compare):
        node.ops[place] = operator
    else:
        node.op = operator


def passes(tests: list[str]) -> bool:
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    signal.alarm(SECONDS_FOR_EACH)
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    os._exit(pytest.main(["-x", "-q", "--tb=no", "--assert=plain", *tests]))


def try_part(part: str) -> None:
    files, tests = (names.split() for names in PARTS[part])
    if not passes(tests):
        sys.exit(f"The tests of {part} fail before anything is broken.")
    tried = unseen = 0
    for path in map(Path, files):
        source = path.read_text()
        for where, broken in breaks(source):
            path.write_text(broken)
            tried += 1
            if passes(tests):
                unseen += 1
                print(f"unseen  {path}:{where}", flush=True)
        path.write_text(source)
    print(f"{part}: {tried - unseen} of {tried} breaks were seen", flush=True)


def main(*parts: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        unwanted = shutil.ignore_patterns(".*")
        os.chdir(shutil.copytree(ROOT, f"{folder}/copy", symlinks=True, ignore=unwanted))
        sys.path[:0] = [f"{folder}/copy", f"{folder}/copy/src"]
        sys.dont_write_bytecode = True
        os.environ |= {"PREFECT_HOME": folder, "DO_NOT_TRACK": "1", "GX_ANALYTICS_ENABLED": "false"}
        os.environ["PREFECT_SERVER_ANALYTICS_ENABLED"] = "false"
        for name in LIBRARIES.split():
            importlib.import_module(name)
        from prefect.server.api.server import SubprocessASGIServer

        server = SubprocessASGIServer()
        server.start(timeout=180)
        try:
            for part in parts or PARTS:
                try_part(part)
        finally:
            server.stop()


if __name__ == "__main__":
    main(*sys.argv[1:])
