"""The gates. Each yields every refusal that it finds, with the figures and what would pass."""
