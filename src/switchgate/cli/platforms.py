"""Commands of platforms."""

COMMANDS = ()
