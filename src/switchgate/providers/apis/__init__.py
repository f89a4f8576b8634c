"""One file for each API that hosts speak: how a request is written, and a reply read."""
