"""A size-bounded cache that threads share, in which a room's students cannot evict the teacher."""

import pickle
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dtrust_core.quota import get_current_quota


class Entry(NamedTuple):
    value: Any
    byte_count: int
    last_use_time: float


@dataclass
class Segment:
    """Entries by key, least recently used first."""

    max_bytes: int
    entries: dict[Hashable, Entry] = field(default_factory=dict)
    byte_count: int = 0

    def add(self, key: Hashable, entry: Entry) -> None:
        """Append `entry`, which is kept even if it alone exceeds `max_bytes`."""
        self.entries[key] = entry._replace(last_use_time=time.monotonic())
        self.byte_count += entry.byte_count
        while self.byte_count > self.max_bytes and len(self.entries) > 1:
            self.remove(next(iter(self.entries)))

    def remove(self, key: Hashable) -> Entry:
        entry = self.entries.pop(key)
        self.byte_count -= entry.byte_count
        return entry


class ResultCache:
    """A segmented LRU cache, which builds a value once for all threads that request it together.

    An entry is evicted only by others of its segment: those used without a time quota, which get
    `max_bytes`; those used repeatedly under one; and those used once. The last two get a quarter.
    """

    def __init__(self, max_bytes: int) -> None:
        self._unlimited = Segment(max_bytes)
        self._repeated, self._new = Segment(max_bytes // 4), Segment(max_bytes // 4)
        self._builds: dict[tuple[Hashable, bool], Future[Any]] = {}
        self._lock = threading.Lock()

    def get_or_build[T](self, key: Hashable, build: Callable[[], T]) -> T:
        """Return the value of `key`, and call `build` on a miss. An exception is never cached.

        A thread without a time quota never waits for a build under one, which has a low priority.
        """
        is_limited = get_current_quota().is_limited
        future: Future[T] = Future()
        with self._lock:
            if entry := self._touch(key, is_limited):
                return entry.value
            running = self._builds.get((key, False)) or self._builds.setdefault(
                (key, is_limited), future
            )
        if running is not future:
            return running.result()
        try:
            value = build()
            entry = Entry(value, _measure_bytes(value), 0.0)
            with self._lock:
                if not self._touch(key, is_limited):
                    (self._new if is_limited else self._unlimited).add(key, entry)
            future.set_result(value)
            return value
        except BaseException as error:
            future.set_exception(error)
            raise
        finally:
            with self._lock:
                del self._builds[key, is_limited]

    def expire(self, max_age_seconds: float) -> None:
        """Remove the entries that were only used under a time quota, and not for that long."""
        deadline = time.monotonic() - max_age_seconds
        with self._lock:
            for segment in (self._repeated, self._new):
                for key, entry in list(segment.entries.items()):
                    if entry.last_use_time <= deadline:
                        segment.remove(key)

    def _touch(self, key: Hashable, is_limited: bool) -> Entry | None:
        """Return the entry of `key`, if any, and move it to the end of its new segment."""
        for segment in (self._unlimited, self._repeated, self._new):
            if key in segment.entries:
                entry = segment.remove(key)
                is_unlimited = segment is self._unlimited or not is_limited
                (self._unlimited if is_unlimited else self._repeated).add(key, entry)
                return entry
        return None


def _measure_bytes(value: object) -> int:
    """Return the size of `value` as a pickle, without copying its arrays."""
    buffers: list[pickle.PickleBuffer] = []
    header = pickle.dumps(value, buffer_callback=buffers.append)
    return len(header) + sum(buffer.raw().nbytes for buffer in buffers)
