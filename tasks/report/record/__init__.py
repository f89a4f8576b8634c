"""The decision record: a section for each safeguard. A Run's report shows the same five."""
