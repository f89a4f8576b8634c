"""Judge calibration: who passes, when a pass lapses, and what clears a failure."""
