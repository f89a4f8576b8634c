"""Versioned test sets: making them, aligning them with the traffic, and scoring them."""
