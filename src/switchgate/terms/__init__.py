"""The terms that a contract can hold a candidate to. `catalog.py` has the list."""
