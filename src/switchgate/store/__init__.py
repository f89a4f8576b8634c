"""Where state lives: the database and the Parquet artifacts."""
