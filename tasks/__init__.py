"""One folder for each stage. Its logic is plain functions; only its task.py imports Prefect."""
