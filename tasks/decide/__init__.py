"""Turns pair outcomes and costs into a verdict."""
