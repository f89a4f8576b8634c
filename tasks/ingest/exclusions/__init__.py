"""Why a record cannot be replayed."""
