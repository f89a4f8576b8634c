"""Looks for the best route, and hands its ladder to a confirmation."""
