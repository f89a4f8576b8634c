"""Label drift: a fresh annotator against the primary team, on the benchmark's own rubric."""
