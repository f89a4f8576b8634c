"""From an entry of a log to a record in Chat Completions shapes."""
