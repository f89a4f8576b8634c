"""Which log files there are, and what of them has not been read."""
