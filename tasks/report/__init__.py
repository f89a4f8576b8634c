"""Tells a Run's result. Reports are derived, and can be made anew at any time."""
