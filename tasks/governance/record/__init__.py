"""Governance in words: the decision record, and its part of a Run's report."""
