"""Writes the outcome of each pair to the trace that it came from."""
