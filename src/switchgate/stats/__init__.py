"""The statistics of a decision, as pure functions."""
