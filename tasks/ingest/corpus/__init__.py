"""Stores new records as parts, and commits them in one step."""
