"""Least-recently-used caches that threads can share."""

from collections.abc import Callable, Hashable
from typing import Any


class LruCaches:
    """Several caches, by name. Two threads that miss the same key both build its value."""

    def __init__(self) -> None:
        self._entries_by_name: dict[str, dict[Hashable, Any]] = {}

    def __reduce__(self) -> tuple[type[LruCaches], tuple[()]]:
        """Pickle as empty caches."""
        return LruCaches, ()

    def get_or_build[T](
        self, cache_name: str, key: Hashable, build: Callable[[], T], max_entries: int
    ) -> T:
        """Look up `key` in the cache `cache_name`, and call `build` on a miss."""
        entries = self._entries_by_name.setdefault(cache_name, {})
        value = entries.pop(key, None)
        entries[key] = value = build() if value is None else value
        for old_key in list(entries)[:-max_entries]:
            entries.pop(old_key, None)
        return value
