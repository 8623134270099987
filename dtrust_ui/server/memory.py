"""Frees what users who have left no longer need, and returns that memory to the system."""

import asyncio
import ctypes
import gc
import platform

import streamlit as st

from dtrust_ui.cleanup import CLEANUP_FUNCTIONS
from dtrust_ui.shell.internals.server import expire_sessions


async def free_memory_periodically() -> None:
    """Run until cancelled. Sessions expire after their TTL, caches and workers after half of it.

    Streamlit itself drops an expired session only when another one ends.
    """
    previous_ids: set[str] = set()
    while True:
        session_ttl = st.get_option("server.disconnectedSessionTTL")
        await asyncio.sleep(max(session_ttl / 4, 0.25))
        session_ids = expire_sessions()
        await asyncio.to_thread(_free_memory, session_ttl / 2, bool(previous_ids - session_ids))
        previous_ids = session_ids


def _free_memory(max_idle_seconds: float, has_expired_sessions: bool) -> None:
    for clean_up in CLEANUP_FUNCTIONS:
        clean_up(max_idle_seconds)
    if has_expired_sessions:
        gc.unfreeze()  # `compile_engine` also froze the sessions that existed at the time
        gc.collect()
        gc.freeze()
    if platform.libc_ver()[0] == "glibc":  # it keeps freed pages, unlike other allocators
        ctypes.CDLL(None).malloc_trim(0)
