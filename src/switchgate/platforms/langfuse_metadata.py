"""Langfuse cuts each metadata value, with no mark, unless the request names it.

Tools, schemas and system prompts often stand there, under names that only the traffic itself tells.
"""

from collections.abc import Iterator

from switchgate.schemas.base import Json

CUT_AT = 200
READ_FROM = ("attributes", "tools", "response_format", "text_format")
# Servers refuse much longer addresses.
LONGEST_LIST = 6000


class WholeMetadata:
    def __init__(self) -> None:
        self._names: list[str] = []

    def names(self) -> str | None:
        return ",".join(self._names) or None

    def needs_more(self, observations: list[Json]) -> bool:
        """Whether to ask for the page again. A value that cannot be asked for is marked as cut."""
        asked = len(self._names)
        for metadata, name in _cut_values(observations):
            if name in self._names:
                continue
            if "," not in name and len(f"{self.names()},{name}") <= LONGEST_LIST:
                self._names.append(name)
            else:
                metadata[name] += "...[truncated]"
        return len(self._names) > asked


def _cut_values(observations: list[Json]) -> Iterator[tuple[Json, str]]:
    for observation in observations:
        metadata = observation.get("metadata")
        if isinstance(metadata, dict):
            for name, value in metadata.items():
                if name.startswith(READ_FROM) and isinstance(value, str) and len(value) == CUT_AT:
                    yield metadata, name
