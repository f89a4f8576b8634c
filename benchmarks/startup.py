"""Wall time of the commands that people wait for, each as a whole process.

python -m benchmarks.startup
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.job import prefect_server
from switchgate.sandbox import shop

SWITCHGATE = str(Path(sys.executable).with_name("switchgate"))
REPEATS = 3


def timed(label: str, *arguments: str, **environment: str) -> None:
    """Each repeat has a new home, so that the demo ingests and checks its traffic every time."""
    seconds = []
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory() as home:
            given = os.environ | environment | {"SWITCHGATE_HOME": home}
            began = time.perf_counter()
            subprocess.run([SWITCHGATE, *arguments], env=given, check=True, capture_output=True)
            seconds.append(time.perf_counter() - began)
    print(f"{label:<32} median {statistics.median(seconds):5.2f} s, most {max(seconds):5.2f} s")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, prefect_server() as url:
        log = Path(folder, "log.jsonl")
        log.write_text("\n".join(map(json.dumps, shop.traffic(100, "any"))))
        timed("--help", "--help")
        timed("check, 100 lines", "check", str(log))
        timed("demo, Prefect server up", "demo", PREFECT_API_URL=url)


if __name__ == "__main__":
    main()
