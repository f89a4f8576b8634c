from tests.shortcuts import no_chances  # noqa: F401
