"""Reads traffic logs into a corpus, and measures how much of it can be replayed."""
