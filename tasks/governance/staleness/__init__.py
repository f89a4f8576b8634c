"""When a benchmark is due for review, and the transition to a new edition."""
