"""Keeps the evaluation itself honest: its test sets, its judges and its scorers."""
