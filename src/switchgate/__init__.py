"""Switchgate tells you, from your own traffic, whether another model can take over."""

import os

# Prefect and Great Expectations read these on import, so they must be in place before any of our
# modules loads. A value that the user has set stands.
for _name, _value in {
    "DO_NOT_TRACK": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_EPHEMERAL_ENABLED": "true",
    # The embedded server's first start builds its database, which can outlast the default 20 s.
    "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "180",
}.items():
    os.environ.setdefault(_name, _value)
