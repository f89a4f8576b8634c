"""Reads new calls from tracing platforms."""
