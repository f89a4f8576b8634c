"""The shapes of governance, a file for each safeguard."""
