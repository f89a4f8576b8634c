"""The gates that a Run must pass before any paid call."""
