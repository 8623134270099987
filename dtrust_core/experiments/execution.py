"""Run an experiment's tasks in this process, in joblib workers or on a Dask cluster."""

from collections.abc import Generator, Iterable
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import closing
from importlib.util import find_spec

import psutil
from joblib import cpu_count, delayed
from threadpoolctl import threadpool_limits
lazy from distributed import Client, KilledWorker, as_completed

from dtrust_core.experiments.cost import estimate_cost
from dtrust_core.experiments.experiment import Experiment, Outcome, Results, Task
from dtrust_core.experiments.pickling import register_code_reducer
from dtrust_core.experiments.processes import create_parallel
from dtrust_core.experiments.versions import get_versions
from dtrust_core.validation import InputError, check_number

MAX_DEFAULT_WORKERS = 4
MIN_PARALLEL_SECONDS = 10  # below this, starting processes costs more than it saves
WORKER_OVERHEAD_MEGABYTES = 600  # the libraries, and the strategies' bounded caches
MAX_MEMORY_FRACTION = 0.8  # of the available memory
MAX_ATTEMPTS = 3  # consecutive ones in which a worker dies and no task finishes

register_code_reducer()


class WorkerError(InputError):
    """Workers died repeatedly. The outcomes that were already yielded are valid."""


def run(experiment: Experiment, workers: int = 1, dask: str | None = None) -> Results:
    """Run every task of `experiment`. Only the measured times depend on where they run.

    `workers` is the number of local processes; 1 runs in this process. `dask` is the address of a
    Dask scheduler, such as "tcp://host:8786", and overrides `workers`. If a worker dies, the
    unfinished tasks are submitted again.
    """
    return Results(experiment, list(generate_outcomes(experiment, workers, dask)))


def generate_outcomes(
    experiment: Experiment,
    workers: int = 1,
    dask: str | None = None,
    tasks: Iterable[Task] | None = None,
) -> Generator[Outcome]:
    """Yield the outcomes of `tasks`, by default all, in order of completion. See `run`."""
    check_number("workers", workers, minimum=1, is_integer=True)
    pending_tasks = dict.fromkeys(experiment.list_tasks() if tasks is None else tasks)
    failure_count = 0
    while pending_tasks:
        try:
            with closing(_submit_tasks(experiment, list(pending_tasks), workers, dask)) as outcomes:
                for outcome in outcomes:
                    del pending_tasks[outcome.task]
                    failure_count = 0
                    yield outcome
        except (BrokenExecutor, CancelledError) as error:
            failure_count += 1
            workers = max(workers // 2, 2)  # the usual cause is a lack of memory
            if failure_count == MAX_ATTEMPTS:
                raise WorkerError(
                    f"a worker died in {MAX_ATTEMPTS} consecutive attempts, with "
                    f"{len(pending_tasks):,} tasks on {experiment.data.title!r} unfinished: it ran "
                    "out of memory, or a strategy crashed it"
                ) from error


def choose_worker_count(experiment: Experiment) -> int:
    """Return the number of local processes that the duration, cores and available memory allow."""
    cost = estimate_cost(experiment)
    if cost.seconds <= MIN_PARALLEL_SECONDS:
        return 1
    usable_megabytes = MAX_MEMORY_FRACTION * psutil.virtual_memory().available / 1e6
    max_by_memory = int(usable_megabytes / (cost.peak_megabytes + WORKER_OVERHEAD_MEGABYTES))
    return max(1, min(cpu_count(), MAX_DEFAULT_WORKERS, max_by_memory))


def fetch_versions(dask: str | None) -> dict[str, str]:
    """Return `get_versions()` of this process, or of a worker of the scheduler `dask`."""
    if dask is None:
        return get_versions()
    with _connect_client(dask) as client:
        return client.submit(get_versions, pure=False).result()


def _submit_tasks(
    experiment: Experiment, tasks: list[Task], workers: int, dask: str | None
) -> Generator[Outcome]:
    if dask is None:
        # With one job joblib runs in this process, where a crash would be fatal.
        parallel = create_parallel(min(workers, max(len(tasks), 2)), "generator_unordered")
        yield from parallel(delayed(_run_single_threaded)(experiment, task) for task in tasks)
        return
    with _connect_client(dask) as client:
        experiment_future = client.scatter(experiment, hash=False)  # one transfer per worker
        futures = [
            client.submit(_run_single_threaded, experiment_future, task, pure=False)
            for task in tasks
        ]
        try:
            yield from (future.result() for future in as_completed(futures, loop=client.loop))
        except KilledWorker as error:
            raise BrokenExecutor from error


def _connect_client(address: str) -> Client:
    if find_spec("distributed") is None:
        raise InputError(f"dask={address!r} requires Dask: pip install 'dask[distributed]'")
    return Client(address, timeout=10, set_as_default=False)


def _run_single_threaded(experiment: Experiment, task: Task) -> Outcome:
    """Use one BLAS thread: the thread count changes the rounding, which can change a query."""
    with threadpool_limits(1):
        return experiment.run_task(task)
