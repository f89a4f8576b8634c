"""How large and how deep traffic may be. Each limit lies well above what providers accept."""

MIB = 2**20

# One line, cell or row.
MAX_RECORD_BYTES = 64 * MIB
# A JSON file that is not JSON Lines, since it is held in memory whole.
MAX_DOCUMENT_BYTES = 256 * MIB
MAX_DEPTH = 128
# How far a packed file may swell, once it is past the size that any may reach.
MAX_UNPACKED_RATIO = 500
FREELY_UNPACKED_BYTES = 16 * MIB
# The same for Parquet and workbooks, which store once a value that many rows share.
MAX_SHARED_RATIO = 2000
FREELY_SHARED_BYTES = 128 * MIB
# Past this many entries, a file may hold one for each of its bytes at most.
FREE_ENTRIES = 50_000
MAX_ZIP_MEMBERS = 10_000
