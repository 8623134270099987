"""A low-priority process that is killed when a call exceeds its limits, and exits with its parent.

The parent measures the process, so the limits also hold for native code that keeps the GIL.
"""

import faulthandler
import gc
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import cloudpickle
import psutil
lazy from joblib.externals.loky.backend import get_context

from dtrust_core.validation import InputError

WATCHDOG_INTERVAL_SECONDS = 0.5
POLL_INTERVAL_SECONDS = 0.05
# A call times out after 2 × `max_cpu_seconds` of wall time, plus this multiple of its CPU time. A
# blocked call therefore ends early, and one that a busy machine only slows down does not.
MAX_SLOWDOWN = 10
SINGLE_THREAD_ENVIRONMENT = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")
}


class WorkerTimeoutError(Exception):
    """The worker was killed, because a call exceeded its CPU time or its wall time."""


class WorkerCrashError(Exception):
    """The worker exited during a call, or was killed because it exceeded its memory limit."""


class WorkerProcess:
    """Runs one call at a time. The constructor returns once `initialise` has run in the process.

    Args:
        niceness: The POSIX niceness, from 1 to 19.
        max_bytes: The limit on the resident memory.

    Attributes:
        call_count: The number of calls so far.
        last_use_time: The `time.monotonic()` at the end of the last call, or of the start.
    """

    def __init__(
        self, niceness: int, max_bytes: int, initialise: Callable[[], object] = lambda: None
    ) -> None:
        # Unlike multiprocessing, loky does not run `__main__` again, which can be a page.
        context = get_context("loky")
        self._connection, worker_connection = context.Pipe()
        self._process = context.Process(
            target=_serve_calls,
            args=(worker_connection, os.getpid(), niceness, cloudpickle.dumps(initialise)),
            env=SINGLE_THREAD_ENVIRONMENT,
            daemon=True,
        )
        with worker_connection:
            self._process.start()
        try:
            self._monitor = psutil.Process(self._connection.recv())
        except (EOFError, OSError, psutil.Error) as error:
            raise WorkerCrashError("the worker process exited during its start") from error
        self._max_bytes, self.call_count, self.last_use_time = max_bytes, 0, time.monotonic()

    @property
    def is_alive(self) -> bool:
        return bool(self._process.is_alive())

    def call[T](self, function: Callable[[], T], max_cpu_seconds: float) -> T:
        """Return `function()`, or raise its InputError. Any other error becomes a RuntimeError.

        The process keeps no reference to `function` or to its result.
        """
        request = cloudpickle.dumps(function)
        self.call_count += 1
        try:
            start_cpu_seconds = self._read_cpu_seconds()
            self._connection.send((request, (2 + MAX_SLOWDOWN) * max_cpu_seconds))
            self._wait_for_response(start_cpu_seconds, max_cpu_seconds)
            response = self._connection.recv_bytes()
        except (EOFError, OSError, psutil.Error) as error:
            self.kill()
            raise WorkerCrashError("the worker process exited during a call") from error
        except BaseException:
            self.kill()
            raise
        self.last_use_time = time.monotonic()
        result, exception = pickle.loads(response)
        if exception:
            raise exception
        return result

    def kill(self) -> None:
        """Kill the process and those that it started, and wait for its exit."""
        with suppress(psutil.Error):
            for process in (*self._monitor.children(recursive=True), self._monitor):
                with suppress(psutil.Error):
                    process.kill()
        self._process.join()
        self._connection.close()

    def _read_cpu_seconds(self) -> float:
        times = self._monitor.cpu_times()
        return float(times.user + times.system)

    def _wait_for_response(self, start_cpu_seconds: float, max_cpu_seconds: float) -> None:
        deadline = time.monotonic() + 2 * max_cpu_seconds
        while not self._connection.poll(POLL_INTERVAL_SECONDS):
            cpu_seconds = self._read_cpu_seconds() - start_cpu_seconds
            is_blocked = time.monotonic() > deadline + MAX_SLOWDOWN * cpu_seconds
            if is_blocked or cpu_seconds > max_cpu_seconds:
                raise WorkerTimeoutError(f"a call exceeded max_cpu_seconds={max_cpu_seconds:g}")
            if self._monitor.memory_info().rss > self._max_bytes:
                raise WorkerCrashError(f"a call exceeded max_bytes={self._max_bytes}")


def initialise_worker(parent_pid: int) -> None:
    """Make this process exit once `parent_pid` has exited, even by SIGKILL."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a terminal also sends it to the parent

    def run_watchdog() -> None:
        try:
            parent = psutil.Process(parent_pid)  # it can have exited during this one's start
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(WATCHDOG_INTERVAL_SECONDS)
        finally:
            os._exit(1)

    threading.Thread(target=run_watchdog, daemon=True).start()


def _serve_calls(connection: Any, parent_pid: int, niceness: int, initialise: bytes) -> None:
    """The worker process's main function."""
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(niceness)
    initialise_worker(parent_pid)
    pickle.loads(initialise)()
    gc.freeze()  # makes the collection after each call cheap
    with suppress(EOFError, OSError):  # the parent has exited
        connection.send(os.getpid())
        while True:
            connection.send_bytes(_run_call(*connection.recv()))
            gc.collect()


def _run_call(request: bytes, max_wall_seconds: float) -> bytes:
    """Return the pickled pair (result, exception) of the pickled function `request`."""
    # If the parent is killed while a call keeps the GIL, only this native timer can still run.
    faulthandler.dump_traceback_later(max_wall_seconds + 1, exit=True)
    try:
        return pickle.dumps((pickle.loads(request)(), None))
    except InputError as error:
        return pickle.dumps((None, error))
    except Exception:
        return pickle.dumps((None, RuntimeError(f"in a worker:\n{traceback.format_exc()}")))
    finally:
        faulthandler.cancel_dump_traceback_later()
