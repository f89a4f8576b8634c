"""How much of some traffic can be replayed, and a first Monitor for it."""
