"""Draws a Run's prompts: critical categories first, the rest by traffic share."""
