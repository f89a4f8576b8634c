from tests.shortcuts import (  # noqa: F401
    expectations,
    migrated_database,
    no_expectations,
    no_migrations,
)
