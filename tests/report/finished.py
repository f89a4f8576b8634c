"""Runs that many tests start from. Each is made once, and every test gets a copy of its home."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

KEPT = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)


def finished(team, make):
    """Leave the home as `make(team)` does. The team's settings and its host may not know of it."""
    home, kept = team.folder / ".switchgate", Path(KEPT.name, f"{make.__module__}.{make.__name__}")
    if kept.exists():
        shutil.copytree(kept, home)
        return
    make(team)
    shutil.copytree(home, kept, ignore=shutil.ignore_patterns("switchgate.db*"))
    with closing(sqlite3.connect(home / "switchgate.db")) as database:
        database.execute("VACUUM INTO ?", [str(kept / "switchgate.db")])
