"""Removes the files of a corpus that no longer count."""

from upath import UPath

from switchgate.schemas.monitor import Monitor
from switchgate.schemas.tables import PartRow
from switchgate.store.files import remove_folder
from switchgate.store.home import Home


def files_of(home: Home, monitor: Monitor) -> list[UPath]:
    """Parts, drafts of parts and the category files derived from parts, in every generation."""
    folder = home.artifact("corpora", monitor.name)
    return [*folder.glob("*/*.parquet"), *folder.glob("*/.*.draft"), *folder.glob("*/*/part-*")]


def sweep(
    home: Home, monitor: Monitor, generation: int, strays: list[UPath], kept: list[PartRow]
) -> None:
    """Remove those of these files that belong to no kept part, and all earlier generations."""
    stems = {home.artifact(part.path).stem for part in kept}
    for path in strays:
        if path.name.partition(".")[0] not in stems:
            path.unlink(missing_ok=True)
    for folder in home.artifact("corpora", monitor.name).glob("*"):
        if folder.name.isdecimal() and int(folder.name) < generation:
            remove_folder(folder)
