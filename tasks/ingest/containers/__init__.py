"""Containers turn a file's bytes into entries, each with its line. They know nothing of calls."""

from switchgate.tasks.ingest.containers import delimited, document, lines, parquet
from switchgate.tasks.ingest.containers.base import Container, LogFile
from switchgate.tasks.ingest.limits import MIB

# The first that recognises a file reads it.
CONTAINERS: dict[str, Container] = {
    "parquet": parquet.CONTAINER,
    "delimited": delimited.CONTAINER,
    "document": document.CONTAINER,
    "lines": lines.CONTAINER,
}


def head_of(log: LogFile) -> bytes:
    with LogFile(log.path, log.name).open() as stream:
        return stream.read(4 * MIB)


def container_of(log: LogFile) -> Container:
    suffixes, head = [suffix.lower() for suffix in log.path.suffixes], head_of(log)
    return next(each for each in CONTAINERS.values() if each.recognises(suffixes, head))
