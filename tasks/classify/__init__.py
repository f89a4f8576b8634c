"""Gives each record its category."""
