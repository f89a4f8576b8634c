"""Keeps the evaluation honest: benchmarks, calibration, drift, the regression suite, staleness."""
