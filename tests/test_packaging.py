import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import SQLModel

ROOT = Path(__file__).parents[1]
PACKAGES = {"src/switchgate": "", "flows": "flows/", "tasks": "tasks/", "schemas": "schemas/"}


def build_wheel(folder):
    """From a copy without the symlinks, as a checkout on Windows has it."""
    source = folder / "source"
    for name in PACKAGES:
        unwanted = ["__pycache__", *(PACKAGES if name == "src/switchgate" else [])]
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns(*unwanted))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, source]
    subprocess.run(build, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_module_template_and_migration_and_nothing_else(tmp_path):
    names = zipfile.ZipFile(build_wheel(tmp_path)).namelist()

    assert {name for name in names if ".dist-info/" not in name} == {
        f"switchgate/{inside}{path.relative_to(ROOT / folder)}"
        for folder, inside in PACKAGES.items()
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def test_the_migrations_build_exactly_the_declared_tables(home):
    with home.session() as session:
        differences = compare_metadata(
            MigrationContext.configure(session.connection()), SQLModel.metadata
        )

    assert differences == []


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("--help", "prefect polars pydantic sqlalchemy httpx"),
        ("check logs", "prefect great_expectations sqlalchemy httpx"),
        ("plan monitor.toml", "prefect great_expectations"),
        ("readiness monitor.toml", "prefect great_expectations"),
        ("runs", "prefect great_expectations"),
    ],
)
def test_a_command_that_needs_no_server_imports_none(team, command, unwanted):
    team.ingest()
    script = (
        "import sys; from switchgate.cli.main import run_command; "
        "code = run_command(sys.argv[1:]); print(code, *sys.modules, file=sys.stderr)"
    )

    ran = subprocess.run(
        [sys.executable, "-c", script, *command.split()], capture_output=True, text=True
    )

    code, *imported = ran.stderr.splitlines()[-1].split()
    assert (code, set(unwanted.split()) & set(imported)) == ("0", set())
