"""The nightly audit: what has changed in the traffic, and what that means for a verdict."""
