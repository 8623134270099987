"""Resource limits for one request on a shared server. By default there are none."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from math import inf

from dtrust_core.validation import InputError


class QuotaExceededError(InputError):
    """The request was aborted because it exceeded its quota."""


class RoomBusyError(InputError):
    """The request was refused because too many others are waiting. It can succeed later."""

    def __init__(self, message: str = "the room is busy: try again in a few seconds") -> None:
        super().__init__(message)


@dataclass
class Quota:
    seconds: float = inf  # of CPU time, over all calls of `charge_cpu_time`
    file_bytes: float = inf
    file_rows: float = inf
    store_bytes: float = inf  # the maximum size of the job store
    used_seconds: float = 0.0

    @property
    def is_limited(self) -> bool:
        """Whether there is a time limit."""
        return self.seconds < inf

    def build_error(self) -> QuotaExceededError:
        return QuotaExceededError(
            f"these settings need more than the {self.seconds:g} seconds of computing that one "
            "request gets in this room: choose fewer queries, points or classes"
        )


_current_quota: ContextVar[Quota] = ContextVar("quota")


def get_current_quota() -> Quota:
    return _current_quota.get(None) or Quota()


@contextmanager
def apply_quota(quota: Quota) -> Iterator[None]:
    """Make `quota` the current one within the `with` block."""
    token = _current_quota.set(quota)
    try:
        yield
    finally:
        _current_quota.reset(token)


def charge_cpu_time[T](steps: Iterable[T]) -> Iterator[T]:
    """Yield `steps`, and raise QuotaExceededError once producing them exceeds the CPU quota."""
    quota = get_current_quota()
    return iter(steps) if quota.seconds == inf else _iter_within_quota(steps, quota)


def _iter_within_quota[T](steps: Iterable[T], quota: Quota) -> Iterator[T]:
    start = time.thread_time()
    for step in steps:
        quota.used_seconds += time.thread_time() - start
        if quota.used_seconds > quota.seconds:
            raise quota.build_error()
        yield step
        start = time.thread_time()
