"""Commands of governance."""

COMMANDS = ()
