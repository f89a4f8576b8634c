"""What ingest does about personal data: whose call it is, whether it may be kept, and masking."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from switchgate.personal.marks import ID_FIELDS, erased_until, tombstone, user_mark
from switchgate.personal.masking import Mask
from switchgate.schemas.corpus import Record
from switchgate.schemas.monitor import Monitor
from switchgate.tasks.ingest.values import as_name, first

# Where OpenAI's and Anthropic's requests name their user.
IN_REQUEST = ("user", "safety_identifier", "metadata.user_id")
_OPENINGS = frozenset(path.partition(".")[0] for path in IN_REQUEST)


def _under(*requests: str) -> tuple[str, ...]:
    return tuple(f"{request}.{path}" for request in requests for path in IN_REQUEST)


# By format. Tracers and proxies lift the id out of the request.
_USER_PATHS = {
    "plain": _under("request"),
    "batch": _under("body", "params"),
    "bedrock": _under("input.inputBodyJson"),
    "litellm": ("end_user", *_under("model_parameters", "proxy_server_request")),
    "helicone": ("request_user_id", "user_id", *_under("request_body")),
    "langfuse": ("userId", "user_id"),
    "spans": ("attributes.user.id", "attributes.enduser.id"),
    "langsmith": ("extra.metadata.user_id", *_under("extra.invocation_params")),
}
_ANY_OTHER = (*IN_REQUEST, "user_id")


def user_of(entry: Any, format_: str, user_field: str | None) -> str | None:
    if user_field:
        paths: tuple[str, ...] = (user_field,)
    elif format_ == "plain" and _names_nobody(entry.get("request")):
        return None
    else:
        paths = _USER_PATHS.get(format_, _ANY_OTHER)
    id_ = as_name(first(entry, *paths))
    return user_mark(user_field, id_) if id_ else None


def _names_nobody(request: object) -> bool:
    """The commonest line, for which no path need be followed."""
    return isinstance(request, dict) and _OPENINGS.isdisjoint(request)


@dataclass(frozen=True)
class Keeping:
    tombstones: frozenset[str]
    oldest: datetime | None
    masks: bool

    @classmethod
    def of(cls, monitor: Monitor, tombstones: frozenset[str]) -> Self | None:
        """Age counts only as far as an audit has erased, since that finds the copies too."""
        aged, retained = erased_until(tombstones), monitor.traffic.oldest_retained()
        oldest = min(aged, retained) if aged and retained else None
        masks = "corpus" in monitor.privacy.mask
        return cls(tombstones, oldest, masks) if tombstones or masks else None

    def admits(self, record: Record) -> bool:
        """False for what was erased or is too old. Any other is masked here, if the corpus is."""
        if self.oldest and record.timestamp and record.timestamp < self.oldest:
            return False
        if self.tombstones and self._was_erased(record):
            return False
        if self.masks:
            _mask(record)
        return True

    def _was_erased(self, record: Record) -> bool:
        named = (
            tombstone(kind, id_)
            for kind, fields in ID_FIELDS.items()
            for field in fields
            if (id_ := getattr(record, field))
        )
        return not self.tombstones.isdisjoint([record.key, record.user, *named])


def _mask(record: Record) -> None:
    """Messages are numbered first, so a value keeps its placeholder as a conversation grows."""
    request = record.request
    said = [request.messages, record.output, record.truth, request.tools, request.settings]
    masked: list[Any] = Mask(said)(said)
    request.messages, record.output, record.truth, request.tools, request.settings = masked
    # By itself, or one category would get another name in each record.
    record.label = record.label and Mask(record.label)(record.label)
