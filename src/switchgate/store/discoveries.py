"""The files of a Monitor's discovered clusters. They lie outside its corpus, to outlast it."""

from collections.abc import Mapping
from io import BytesIO
from typing import Any
from uuid import uuid4
from zipfile import BadZipFile

import numpy as np
from numpy.lib.npyio import NpzFile
from sqlalchemy.exc import IntegrityError
from sqlmodel import col, select

from switchgate.schemas.errors import InputError
from switchgate.schemas.tables import DiscoveryRow
from switchgate.schemas.versioned import FORMAT_VERSION, require_known
from switchgate.store.files import whole_file
from switchgate.store.home import Home


def discovery_paths(home: Home, monitor_name: str) -> list[str]:
    """Oldest first."""
    query = select(DiscoveryRow.path).where(DiscoveryRow.monitor == monitor_name)
    with home.session() as session:
        return list(session.exec(query.order_by(col(DiscoveryRow.number))))


def read_discovery(home: Home, path: str) -> NpzFile:
    try:
        stored: NpzFile = np.load(BytesIO(home.artifact(path).read_bytes()), allow_pickle=False)
    except (FileNotFoundError, BadZipFile, EOFError, ValueError):
        raise InputError(
            f"{home.artifact(path)}, which holds discovered clusters, is missing or damaged. "
            "Restore it from a backup."
        ) from None
    require_known(int(stored["format"]))
    return stored


def discovered_ids(home: Home, monitor_name: str) -> set[str]:
    stored = (read_discovery(home, path) for path in discovery_paths(home, monitor_name))
    return {id_ for clusters in stored for id_ in clusters["ids"].tolist()}


def add_discovery(home: Home, monitor_name: str, number: int, arrays: Mapping[str, Any]) -> None:
    """`number` is how many discoveries this one builds on."""
    path = f"clusters/{monitor_name}/{uuid4().hex}.npz"
    with whole_file(home.artifact(path)) as file:
        np.savez_compressed(file, format=FORMAT_VERSION, **arrays)
    try:
        with home.session() as session:
            session.add(DiscoveryRow(monitor=monitor_name, number=number, path=path))
    except IntegrityError:
        home.artifact(path).unlink()
        raise InputError("Another discovery finished first. Run this one again.") from None
