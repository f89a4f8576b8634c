"""Wall time, CPU and memory of large Runs, and how busy the slots stay behind slow replies.

python -m benchmarks.runs
"""

from itertools import pairwise

from benchmarks.job import prefect_server, switchgate
from benchmarks.slow_host import Host, slow_host

SMALL, LARGE = 150, 1500


def large_run(prefect_url: str, in_flight: int) -> None:
    with slow_host() as host:
        small, large = (switchgate(host, size, in_flight, prefect_url) for size in (SMALL, LARGE))
    further = 1000 * (large.cpu - small.cpu) / (large.calls - small.calls)
    print(
        f"{in_flight:3} in flight  {large}  {large.wall / large.ideal(in_flight):.2f} x ideal",
        end="",
    )
    print(f"  {further:.2f} ms for each further call", flush=True)


def busy_share(host: Host, in_flight: int) -> float:
    """Of the slots' time, from the first call to the last."""
    span = max(ended for _, ended in host.calls) - min(came for came, _ in host.calls)
    return sum(ended - came for came, ended in host.calls) / (span * in_flight)


def standstills(host: Host) -> list[float]:
    """The seconds of each stretch in which nothing was sent, as all waited for slow replies."""
    moments = [*sorted(came for came, _ in host.calls), max(ended for _, ended in host.calls)]
    return [later - earlier for earlier, later in pairwise(moments) if later - earlier > 2]


def main() -> None:
    with prefect_server() as url:
        large_run(url, 32)
        large_run(url, 256)
        with slow_host(straggler_seconds=30) as host:
            figures = switchgate(host, LARGE, 32, url)
        print(f"1% take 30 s   {figures}  slots busy {busy_share(host, 32):.0%} of the time")
        print("  standstills:", ", ".join(f"{seconds:.0f} s" for seconds in standstills(host)))


if __name__ == "__main__":
    main()
