"""The one routine that takes a prompt to its pairs' outcomes. Every paid stage calls it."""
