"""Bounds the script runs of a room's students, which share the server's GIL with the teacher's."""

import random
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count

import streamlit as st

from dtrust_core.quota import Quota

MAX_ACTIVE_RUNS, MAX_WAITING_RUNS, MAX_WAIT_SECONDS = 4, 32, 5
RETRY_DELAY_SECONDS = (3.0, 9.0)  # a range, so that a class does not retry all at once
BUSY_MESSAGE = "The room is busy. Please wait: this page tries again by itself."

_active_runs = threading.Semaphore(MAX_ACTIVE_RUNS)
_queued_runs = threading.Semaphore(MAX_ACTIVE_RUNS + MAX_WAITING_RUNS)


@contextmanager
def admit_script_run(quota: Quota) -> Iterator[None]:
    """Enter the block once few others under a limited `quota` are in it, or stop the script run."""
    with ExitStack() as stack:
        if quota.is_limited:
            for semaphore, timeout in ((_queued_runs, 0), (_active_runs, MAX_WAIT_SECONDS)):
                if not semaphore.acquire(timeout=timeout):
                    render_busy_notice()
                    st.stop()
                stack.callback(semaphore.release)
        yield


def render_busy_notice() -> None:
    """Ask the user to wait, and make their browser rerun the page after a delay."""
    call_counter = count()

    @st.fragment(run_every=random.uniform(*RETRY_DELAY_SECONDS))
    def render_notice() -> None:
        if next(call_counter):
            st.rerun()
        st.info(BUSY_MESSAGE, icon=":material/hourglass_top:")

    render_notice()
