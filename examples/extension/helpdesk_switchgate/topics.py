"""Categories, for a log that has no labels."""

KEYWORDS = {"refunds": ("refund", "money back"), "shipping": ("deliver", "arrive", "ship")}


def topic_of(label: str | None, last_user: str | None) -> str | None:
    text = (last_user or "").lower()
    return next((name for name, words in KEYWORDS.items() if any(w in text for w in words)), None)
