"""Where the money in some logs goes, and a first Monitor for each use of a model."""
