"""One low-priority process that runs all users' long experiments, so that pages stay responsive."""

import logging
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

from dtrust_core.experiments.experiment import Experiment, Outcome, Results
from dtrust_core.validation import InputError
from dtrust_core.worker_process import WorkerCrashError, WorkerProcess, WorkerTimeoutError
from dtrust_ui.cleanup import CLEANUP_FUNCTIONS

POLL_TIMEOUT_SECONDS = 150  # a background browser tab polls once a minute
NICENESS = 19
MAX_TASK_CPU_SECONDS, MAX_WORKER_BYTES = 90, 4 * 2**30  # in case the cost estimate is wrong

_dispatcher = ThreadPoolExecutor(1)  # its FIFO queue holds the next task of each experiment


def run_all_tasks(experiments: Sequence[Experiment]) -> list[list[Outcome]]:
    """Return each experiment's outcomes. A worker can import this module without Streamlit."""
    return [list(map(each.run_task, each.list_tasks())) for each in experiments]


class QueuedExperiment:
    """One request's experiments, whose tasks run in the worker, round-robin with other requests.

    `key` identifies the settings that it was built from. `error` is the message of the failure
    that stopped it, or empty.
    """

    def __init__(self, *experiments: Experiment, key: str = "") -> None:
        self.experiments, self.key = experiments, key
        self.tasks = [(each, task) for each in experiments for task in each.list_tasks()]
        self.error = ""
        self._outcomes: list[Outcome] = []
        self._start_token: object | None = None  # replaced by each start(); None if stopped
        self._last_poll_time = time.monotonic()

    @property
    def is_running(self) -> bool:
        return self._start_token is not None

    @property
    def finished_count(self) -> int:
        return len(self._outcomes)

    def get_results(self) -> list[Results]:
        """Return each experiment's results. Without a call in `POLL_TIMEOUT_SECONDS`, it stops."""
        self._last_poll_time = time.monotonic()
        finished = list(zip(self.tasks, self._outcomes, strict=False))
        return [
            Results(
                experiment, [outcome for (owner, _), outcome in finished if owner is experiment]
            )
            for experiment in self.experiments
        ]

    def start(self) -> None:
        """Enqueue the remaining tasks."""
        self.error, self._start_token, self._last_poll_time = "", object(), time.monotonic()
        _dispatcher.submit(self._run_next_task, self._start_token)

    def stop(self) -> None:
        """Keep the finished outcomes, and discard that of the task in progress."""
        self._start_token = None

    def _run_next_task(self, start_token: object) -> None:
        """Run one task and enqueue the next, unless `start_token` is stale."""
        if start_token is not self._start_token:
            return
        try:
            if self.finished_count < len(self.tasks):
                experiment, task = self.tasks[self.finished_count]
                outcome = _get_worker().call(
                    partial(experiment.run_task, task), MAX_TASK_CPU_SECONDS
                )
                if self.is_running:  # a stopped experiment's results must not change
                    self._outcomes.append(outcome)
        except WorkerCrashError, WorkerTimeoutError:
            _get_worker.cache_clear()
            self.error = "one run needed more time or memory than this page allows"
        except InputError as error:
            self.error = str(error)
        except Exception:  # the dispatcher would discard it
            logging.getLogger(__name__).exception("A run failed")
            self.error = "a run failed, and the server's log has the cause"
        is_abandoned = time.monotonic() - self._last_poll_time > POLL_TIMEOUT_SECONDS
        if self.error or is_abandoned or self.finished_count == len(self.tasks):
            self.stop()
        else:
            _dispatcher.submit(self._run_next_task, start_token)


@cache
def _get_worker() -> WorkerProcess:
    return WorkerProcess(NICENESS, MAX_WORKER_BYTES)


def stop_idle_worker(max_idle_seconds: float) -> None:
    """Stop the worker once the queued tasks have run, if it has then been idle for that long."""

    def stop_worker() -> None:
        if _get_worker.cache_info().currsize:
            worker = _get_worker()
            if time.monotonic() - worker.last_use_time >= max_idle_seconds:
                _get_worker.cache_clear()
                worker.kill()

    _dispatcher.submit(stop_worker)


CLEANUP_FUNCTIONS.append(stop_idle_worker)
