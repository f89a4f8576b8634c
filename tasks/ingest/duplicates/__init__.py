"""When several entries are one call."""
