"""Blind review: people check the panel, in a browser or by sheet."""
