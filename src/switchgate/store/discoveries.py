"""The files of a Monitor's discovered clusters. They lie outside its corpus, to outlast it."""

from uuid import uuid4

from sqlalchemy.exc import IntegrityError
from sqlmodel import col, select

from switchgate.schemas.errors import InputError
from switchgate.schemas.tables import DiscoveryRow
from switchgate.store.files import whole_file
from switchgate.store.home import Home


def discovery_paths(home: Home, monitor_name: str) -> list[str]:
    """Oldest first."""
    query = select(DiscoveryRow.path).where(DiscoveryRow.monitor == monitor_name)
    with home.session() as session:
        return list(session.exec(query.order_by(col(DiscoveryRow.number))))


def add_discovery(home: Home, monitor_name: str, number: int, content: bytes) -> None:
    """`number` is how many discoveries this one builds on."""
    path = f"clusters/{monitor_name}/{uuid4().hex}.npz"
    with whole_file(home.artifact(path)) as file:
        file.write(content)
    try:
        with home.session() as session:
            session.add(DiscoveryRow(monitor=monitor_name, number=number, path=path))
    except IntegrityError:
        home.artifact(path).unlink()
        raise InputError("Another discovery finished first. Run this one again.") from None
