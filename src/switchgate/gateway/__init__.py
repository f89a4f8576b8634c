"""The one way to a paid call: ceiling, ledger and retries."""
