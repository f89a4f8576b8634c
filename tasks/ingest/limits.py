"""How large and how deep traffic may be. Each limit lies well above what providers accept."""

MIB = 2**20

# One line, cell or row.
MAX_RECORD_BYTES = 64 * MIB
# A JSON file that is not JSON Lines, since it is held in memory whole.
MAX_DOCUMENT_BYTES = 256 * MIB
MAX_DEPTH = 128
# How far a gzip file may swell, once it is past the size that any may reach.
MAX_UNPACKED_RATIO = 500
FREELY_UNPACKED_BYTES = 16 * MIB
