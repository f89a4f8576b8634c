"""The marks that loggers leave where they cut, masked or moved content."""

import msgspec
from ahocorasick_rs import BytesAhoCorasick, MatchKind

# Matched against JSON, so a quote pins a mark to the start or the end of its text. That keeps a
# question about such a mark from being taken for one.
MARKERS = {
    b'...[truncated]"': "truncated",
    b"[TRUNCATED: Field exceeded size limit]": "truncated",
    b"(litellm_truncated ": "truncated",
    b"...truncated by litellm": "truncated",
    b"|source=field_size_limit@@@": "truncated",
    b"[base64_data truncated": "media",
    b"@@@langfuseMedia:type=": "media",
    b'"redacted-by-litellm"': "redacted",
    b'"__REDACTED__"': "redacted",
    b"<fully masked due to failed mask function>": "redacted",
    b"<not serializable ": "redacted",
    b"[redacted]": "redacted",
    b"[SECRET_DETECTED]": "redacted",
}

# One search for all marks. Nearly all text holds none, and is spared the search for each.
_any_mark = BytesAhoCorasick(list(MARKERS), MatchKind.LeftmostFirst).find_matches_as_indexes


def marked_loss(logged: object) -> set[str]:
    """The reasons for which marks stand anywhere in this value."""
    text = msgspec.json.encode(logged)
    if not _any_mark(text):
        return set()
    reasons = {reason for mark, reason in MARKERS.items() if mark in text}
    # Langfuse moves oversized text out under the same mark as media.
    return reasons - {"media"} if b"source=field_size_limit" in text else reasons
