"""Runs a student's computing in worker processes, so that it cannot hold the server's GIL."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from math import inf

from scipy.sparse import csr_array

from dtrust_core import ActiveLearner
from dtrust_core.quota import Quota, QuotaExceededError, apply_quota, get_current_quota
from dtrust_core.scenes import make_scene
from dtrust_core.worker_pool import Priority, WorkerPool
from dtrust_core.worker_process import WorkerCrashError, WorkerProcess, WorkerTimeoutError
from dtrust_ui.cleanup import CLEANUP_FUNCTIONS
from dtrust_ui.controls.strategies import load_strategy_directory
from dtrust_ui.shell.warmup import compile_engine

NICENESS = 10  # about a tenth of a core that the server also uses
MAX_WORKER_BYTES = 2**30
KILL_FACTOR = 1.5  # of the quota; the check between steps ends most calls without a restart
FIGURE_SECONDS = 10  # `setup_seconds` for Matplotlib, whose first import indexes the fonts
TABLE_SECONDS = 7  # `setup_seconds` for a table, whose work is done once and has no steps
PRELOADED_MODULES = (
    "dtrust_ui.demos.registry",
    "dtrust_ui.demos.game.demo",
    "dtrust_ui.lessons.selection",
)


def _prepare_worker() -> None:
    """Do all one-off work now, so that it does not count against a request's quota."""
    for name in PRELOADED_MODULES:
        import_module(name)
    load_strategy_directory()
    compile_engine()
    scene = make_scene(majority=20, minority=5)
    for X in (scene.X, csr_array(scene.X)):  # the loops that only the Label page needs
        learner = ActiveLearner(X)
        learner.teach(range(len(scene.y)), scene.y)
        learner.classifier().predict(X)


WORKER_POOL = WorkerPool(
    partial(WorkerProcess, NICENESS, MAX_WORKER_BYTES, _prepare_worker),
    max_worker_count=min(max((os.process_cpu_count() or 1) - 1, 2), 4),
    max_queue_length=32,
    max_wait_seconds=4,
)
CLEANUP_FUNCTIONS.append(WORKER_POOL.stop_idle_workers)


def run_within_quota[T](
    function: Callable[[], T], priority: Priority = Priority.NORMAL, setup_seconds: float = 0
) -> T:
    """Return `function()`: from a worker if the current quota is limited, or else from this thread.

    Args:
        function: It and its result must be picklable.
        priority: Its position in the workers' queue.
        setup_seconds: Additional CPU time, for one-off work such as importing a library.

    Raises:
        QuotaExceededError: If it exceeds the quota's time or a worker's memory.
        RoomBusyError: If no worker is available soon.
    """
    quota = get_current_quota()
    if not quota.is_limited:
        return function()
    if quota.used_seconds > quota.seconds:
        raise quota.build_error()
    with WORKER_POOL.acquire_worker(priority) as worker:
        try:
            result, quota.used_seconds = worker.call(
                partial(_call_with_quota, function, replace(quota)),
                KILL_FACTOR * quota.seconds + setup_seconds,
            )
        except QuotaExceededError:
            quota.used_seconds = inf
            raise
        except WorkerTimeoutError:
            quota.used_seconds = inf
            raise quota.build_error() from None
        except WorkerCrashError:
            raise QuotaExceededError(
                f"these settings crashed, or need more than the {MAX_WORKER_BYTES // 2**30} GB of "
                "memory that one request gets in this room: choose fewer queries, points or classes"
            ) from None
    return result


def run_table_task[T](function: Callable[[], T]) -> T:
    """Like `run_within_quota`, for preparing a user's table or for training on all its labels."""
    return run_within_quota(function, setup_seconds=TABLE_SECONDS)


def _call_with_quota[T](function: Callable[[], T], quota: Quota) -> tuple[T, float]:
    with apply_quota(quota):
        return function(), quota.used_seconds
