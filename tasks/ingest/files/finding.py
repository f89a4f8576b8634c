"""Finds the files that paths, folders and globs name."""

import glob
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from switchgate.schemas.errors import InputError

LOG_SUFFIXES = {".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet", ".log", ".gz"}
# Bedrock keeps bodies that are too large for a log record beside the logs.
_OFFLOADED_BODY = re.compile(r"/data/[0-9a-f]{8}(-[0-9a-f]+){4}_(input|output)\.json(\.gz)?$")


def find_files(
    patterns: Iterable[str], folder: Path, *, skip: Path | None = None, missing_ok: bool = False
) -> list[Path]:
    """Each file once. A glob may match nothing while others do, as before a log first rotates."""
    found: dict[Path, Path] = {}
    for pattern in (patterns := list(patterns)):
        named = folder / Path(pattern).expanduser()
        if not (named.exists() or missing_ok or glob.has_magic(pattern)):
            raise InputError(f"{named}: no such file or folder. Check the path.")
        for path in _files(named, pattern, folder):
            if not (skip and path.resolve().is_relative_to(skip.resolve())):
                found.setdefault(path.resolve(), path)
    if patterns and not found:
        kinds = ", ".join(sorted(LOG_SUFFIXES))
        raise InputError(
            f"No log file is at {', '.join(patterns)}. In a folder, these count: {kinds}."
        )
    return list(found.values())


def _files(named: Path, pattern: str, folder: Path) -> Iterator[Path]:
    is_glob = not named.exists()
    for path in _glob(str(Path(pattern).expanduser()), folder) if is_glob else [named]:
        if path.is_dir():
            yield from filter(_looks_like_log, _glob("**/*", path))
        elif path.is_file():
            yield path
        elif not is_glob:
            raise InputError(f"{path}: this is a pipe or a device. Save the log to a file first.")


def _glob(pattern: str, folder: Path) -> list[Path]:
    # Unlike Path.glob, this takes absolute patterns and passes over hidden files.
    names = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
    return [folder / name for name in sorted(names)]


def _looks_like_log(path: Path) -> bool:
    named_so = any(re.split(r"[-_]", suffix.lower())[0] in LOG_SUFFIXES for suffix in path.suffixes)
    return named_so and path.is_file() and not _OFFLOADED_BODY.search(path.as_posix())
