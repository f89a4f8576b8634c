"""What the commands of governance share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

if TYPE_CHECKING:
    from switchgate.schemas.monitor import Monitor
    from switchgate.tasks.governance.journal import Journal

Named = Annotated[str, Parameter(help="The benchmark, as NAME or NAME@VERSION.")]
By = Annotated[str | None, Parameter(help="Who this is recorded as. By default, your user name.")]


def opened(file: Path, *, to_read: bool = False) -> tuple["Monitor", "Journal"]:
    from switchgate.schemas.monitor_file import load_monitor
    from switchgate.store.home import Home
    from switchgate.store.monitors import register
    from switchgate.tasks.governance.journal import open_journal

    monitor, home = load_monitor(file), Home()
    if not to_read:
        register(home, monitor)
    return monitor, open_journal(home, monitor.name)


def signer(by: str | None) -> str:
    from switchgate.schemas import signoff

    return signoff.signer(by)
