"""Worker processes that exit with their parent, even if it receives SIGKILL."""

import os

from joblib import Parallel

from dtrust_core.worker_process import initialise_worker


def create_parallel(worker_count: int, return_as: str) -> Parallel:
    """Return a joblib `Parallel` whose workers call `initialise_worker`."""
    return Parallel(
        worker_count, return_as=return_as, initializer=initialise_worker, initargs=(os.getpid(),)
    )
