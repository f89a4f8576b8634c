"""One file for each host that departs from its API, or whose models do."""
