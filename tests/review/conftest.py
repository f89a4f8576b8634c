from tests.plain_flows import plain_flows  # noqa: F401
