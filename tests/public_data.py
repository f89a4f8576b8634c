"""Public data sets that are not ours to commit. Tests that need one skip where it is absent."""

import os
from pathlib import Path

import pytest

ROOT = Path(os.environ.get("SWITCHGATE_TEST_DATA", "test-data")).absolute()


def public_data(name):
    path = ROOT / name
    if not path.exists():
        pytest.skip(f"{name} is not under SWITCHGATE_TEST_DATA", allow_module_level=True)
    return path
