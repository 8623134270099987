"""The functions that free idle caches and processes, which the server calls periodically."""

from collections.abc import Callable

# Each takes `max_idle_seconds`. A module appends its own on import, so the server need not load it.
CLEANUP_FUNCTIONS: list[Callable[[float], None]] = []
