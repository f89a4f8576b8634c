"""Wall time, CPU and memory of large Runs, and how busy the slots stay behind slow replies.

python -m benchmarks.runs [32] [256] [slow] [long] [phases]
"""

import sys
import time
from collections import defaultdict

from benchmarks.job import prefect_server, switchgate
from benchmarks.slow_host import Host, slow_host

SMALL, LARGE = 150, 1500


def large_run(prefect_url: str, in_flight: int) -> None:
    with slow_host() as host:
        small, large = (switchgate(host, size, in_flight, prefect_url) for size in (SMALL, LARGE))
    further = 1000 * (large.cpu - small.cpu) / (large.calls - small.calls)
    times = large.wall / large.ideal(in_flight)
    print(f"{in_flight:3} in flight  {large}  {times:.2f} x ideal  {further:.2f} ms a further call")


def slow_replies(prefect_url: str) -> None:
    with slow_host(straggler_seconds=30) as host:
        figures = switchgate(host, LARGE, 32, prefect_url)
    span = max(one.ended for one in host.calls) - min(one.came for one in host.calls)
    busy = sum(one.ended - one.came for one in host.calls) / (32 * span)
    idle = idle_seconds(host, 32)
    print(f"1% take 30 s   {figures}  slots busy {busy:.0%} of the time")
    print(f"  idle while a call could be sent: {idle / (32 * span):.1%} of the time,", end=" ")
    print(f"{1000 * idle / len(host.calls):.0f} ms a call")


def long_prompts(prefect_url: str) -> None:
    with slow_host() as host:
        print(f"50 to 200 KB   {switchgate(host, LARGE, 32, prefect_url, is_long=True)}")


def phases(prefect_url: str) -> None:
    with slow_host() as host:
        figures = switchgate(host, SMALL, 32, prefect_url)
        after = time.monotonic() - max(one.ended for one in host.calls)
    calling = max(one.ended for one in host.calls) - min(one.came for one in host.calls)
    print(f"{SMALL} prompts    {figures}")
    print(f"  {figures.wall - calling - after:.1f} s before the first call,", end=" ")
    print(f"{calling:.1f} s of calls, {after:.1f} s after the last")


def idle_seconds(host: Host, slots: int) -> float:
    """The time for which slots stood empty though calls were ready, summed over the slots.

    Once the candidate has been tried, a call is ready when the one before it on its prompt ends.
    """
    tried = min(one.ended for one in host.calls if one.model == "candidate")
    ends = defaultdict(list)
    for one in host.calls:
        ends[one.order].append(one.ended)
    # Each change has its moment, and what it adds to the calls that wait and to those in flight.
    changes = []
    for one in host.calls:
        ready = max([min(tried, one.came), *(end for end in ends[one.order] if end <= one.came)])
        changes += [(ready, 1, 0), (one.came, -1, 1), (one.ended, 0, -1)]
    idle = waiting = in_flight = before = 0
    for moment, waits, flies in sorted(changes):
        idle += (moment - before) * max(0, min(waiting, slots - in_flight))
        waiting, in_flight, before = waiting + waits, in_flight + flies, moment
    return idle


def main(*names: str) -> None:
    jobs = {
        "32": lambda url: large_run(url, 32),
        "256": lambda url: large_run(url, 256),
        "slow": slow_replies,
        "long": long_prompts,
        "phases": phases,
    }
    with prefect_server() as url:
        for name in names or jobs:
            jobs[name](url)


if __name__ == "__main__":
    main(*sys.argv[1:])
