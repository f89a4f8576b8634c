"""Compares each candidate answer with the control's."""
