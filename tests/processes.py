"""Commands in a process of their own, which a test can interrupt or kill."""

import os
import subprocess
import sys
import threading
from pathlib import Path

SWITCHGATE = Path(sys.executable).with_name("switchgate")


def start(prefect_url, *arguments, process_group=None, **environment):
    return subprocess.Popen(
        [SWITCHGATE, *map(str, arguments)],
        env=os.environ | {"PREFECT_API_URL": prefect_url} | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        process_group=process_group,
    )


def hold_from(host, number):
    """Leave this request and all later ones unanswered, though billed, until `release` is set.

    Returns the events `reached` and `release`.
    """
    reached, release, first = threading.Event(), threading.Event(), len(host.received)

    def intercept(request, answer):
        response = answer()
        if len(host.received) - first >= number:
            reached.set()
            release.wait(120)
        return response

    host.intercept = intercept
    return reached, release
