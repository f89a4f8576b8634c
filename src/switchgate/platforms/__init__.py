"""Tracing platforms over httpx: reading their calls, and writing outcomes back."""
