"""Reads a large input in shares, on several processes or machines."""
