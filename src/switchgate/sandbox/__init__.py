"""A simulated provider and generated traffic, for the demo and the tests."""
