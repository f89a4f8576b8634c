from tests.shortcuts import (  # noqa: F401
    migrated_database,
    no_expectations,
    no_migrations,
)
