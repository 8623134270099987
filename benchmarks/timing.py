"""Timing and printing shared by the benchmarks."""

import time
from collections.abc import Callable, Iterable, Sequence

from threadpoolctl import threadpool_limits


def measure_best_time(function: Callable[[], object], min_total_seconds: float = 2.0) -> float:
    """Return the fastest call in seconds, on one thread, repeating for `min_total_seconds`."""
    times: list[float] = []
    with threadpool_limits(1):
        while sum(times) < min_total_seconds:
            start_time = time.perf_counter()
            function()
            times.append(time.perf_counter() - start_time)
    return min(times)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, flushing each row so that slow benchmarks show progress."""
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def format_duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"
