"""Numba compilation of the engine's loops. With NUMBA_DISABLE_JIT=1 they run as plain Python."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.extending import register_jitable

from dtrust_core.engine.disk_cache import RecoveringCache

# These flags allow vectorisation, and require finite inputs.
OPTIONS: dict[str, Any] = {
    "fastmath": {"nnan", "nsz", "contract", "reassoc"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
IS_JIT_DISABLED = bool(numba.config.DISABLE_JIT)  # type: ignore[attr-defined]

# max(a, b) for compiled loops. A running maximum vectorises with C's `fmax`, but not with `max` or
# `np.fmax`, with which a run takes up to twice as long.
_FMAX = numba.types.ExternalFunction("fmax", numba.float64(numba.float64, numba.float64))
maximum: Any = max if IS_JIT_DISABLED else _FMAX


def jit(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` for calls from Python. It is cached on disk, and releases the GIL.

    The cache detects edits only in the function's own file, so keep its callees in that file.
    NumPy functions are slow to compile, which delays the first start: prefer explicit loops.
    """
    dispatcher: Any = numba.njit(function, nogil=True, **OPTIONS)
    if not IS_JIT_DISABLED:
        with suppress(RuntimeError):  # no cache directory is writable
            dispatcher._cache = RecoveringCache(function)  # `cache=True` assigns Numba's own class
    return dispatcher


def jitable(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make `function` callable from compiled code only, which compiles faster than `jit`."""
    return register_jitable(**OPTIONS)(function)
