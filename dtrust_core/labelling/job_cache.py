"""An LRU cache of the jobs in a server's memory, which all sessions share."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from contextlib import nullcontext
from math import inf
from operator import call

from scipy import sparse

from dtrust_core.labelling.download import DownloadFormat, build_download, choose_format
from dtrust_core.labelling.job import Job
from dtrust_core.labelling.table_learner import LearnerState, TableLearner, TaskRunner
from dtrust_core.quota import get_current_quota
from dtrust_core.tables import Prepared, Table

MAX_CACHE_BYTES = 800_000_000  # in total; the most recently used job is kept even if it is larger


class LoadedJob:
    """A job's table, features and learner. Each method takes the latest snapshot as `job`.

    Attributes:
        snapshots: The latest snapshot that each user has loaded, by token. A download uses it if
            the store becomes unreadable.
        limited_use_time: The `time.monotonic()` of its last use, if that was under a time quota.
    """

    def __init__(self, table: Table, prepared: Prepared, run_training: TaskRunner = call) -> None:
        self.table, self.prepared, self._run_training = table, prepared, run_training
        self.limited_use_time = inf
        self.snapshots: dict[str, Job] = {}
        self._learner: TableLearner | None = None
        self._learner_key: object = None  # the strategy and the renames of `_learner`
        self._lock = threading.Lock()
        feature_bytes = 24 * prepared.X.nnz if sparse.issparse(prepared.X) else prepared.X.nbytes
        cell_bytes = sum(column.nbytes for column in table.cells)
        self._table_bytes = feature_bytes + cell_bytes + 100 * len(table)

    @property
    def nbytes(self) -> int:
        """The estimated memory use, in bytes."""
        return self._table_bytes + (self._learner.nbytes if self._learner else 0)

    def get_learner(self, job: Job) -> TableLearner:
        """Return the learner, which is replaced if the strategy or a class name has changed."""
        with self._lock:
            if self._learner is None or self._learner_key != (job.strategy, job.renames):
                self._learner, self._learner_key = None, (job.strategy, job.renames)
                self._learner = TableLearner(
                    self.prepared.X,
                    self._build_file_labels(job),
                    job.strategy,
                    blocks=self.prepared.blocks,
                    run_training=self._run_training,
                )
            return self._learner

    def compute_state(self, job: Job) -> LearnerState:
        """Sync the learner with `job.answers`, and return its state."""
        return self.get_learner(job).sync_answers(job.answers, job.active_check)

    def list_classes(self, job: Job) -> list[str]:
        """Return the class names in a stable order, which determines shortcuts and colours."""
        digits = "0123456789" if job.builtin_dataset else ""
        file_classes = filter(None, map(job.apply_renames, (*self.prepared.classes, *digits)))
        return list(dict.fromkeys([*file_classes, *job.added_classes, *job.labels_by_row.values()]))

    def export_download(self, job: Job, file_format: DownloadFormat | None = None) -> bytes:
        """Return the labelled file. The default `file_format` is that of `choose_format`."""
        predictions = self.compute_state(job).predict_labels(self.prepared.X)
        labels, classes = self._build_file_labels(job), self.list_classes(job)
        table = build_download(job, self.table, self.prepared, labels, classes, predictions)
        return (file_format or choose_format(self.table)).write(table)

    def _build_file_labels(self, job: Job) -> list[str | None]:
        """Return the file's label of each row, after `job.renames` and `job.cleared_rows`."""
        new_names = {name: job.apply_renames(name) for name in (None, *self.prepared.classes)}
        labels = [new_names[label] for label in self.prepared.labels]
        for row in job.cleared_rows:
            labels[row] = None
        return labels


class JobCache:
    """One `LoadedJob` per job id, within MAX_CACHE_BYTES. It is thread-safe."""

    def __init__(self, run_training: TaskRunner = call) -> None:
        self.run_training = run_training
        self._jobs: OrderedDict[str, LoadedJob] = OrderedDict()
        self._lock = threading.Lock()
        self._load_lock = threading.Lock()  # memory use peaks during a load, so run one at a time

    def get_or_load(self, job: Job, load_table: Callable[[], tuple[Table, Prepared]]) -> LoadedJob:
        """Return the loaded job, synced with `job.answers`. A cache miss calls `load_table`."""
        loaded_job = self._jobs.get(job.id)
        if loaded_job is None:
            # Under a time quota, `load_table` can wait for a worker process.
            with nullcontext() if get_current_quota().is_limited else self._load_lock:
                loaded_job = self._jobs.get(job.id) or LoadedJob(*load_table(), self.run_training)
                self.put_job(job.id, loaded_job)
        loaded_job.compute_state(job)
        self.put_job(job.id, loaded_job)  # training has changed its size
        return loaded_job

    def put_job(self, job_id: str, loaded_job: LoadedJob) -> None:
        """Insert `loaded_job` as the most recently used, and evict others to fit the limit."""
        loaded_job.limited_use_time = time.monotonic() if get_current_quota().is_limited else inf
        with self._lock:
            self._jobs[job_id] = loaded_job
            self._jobs.move_to_end(job_id)
            jobs = self._jobs.values()
            while len(jobs) > 1 and sum(cached.nbytes for cached in jobs) > MAX_CACHE_BYTES:
                self._jobs.popitem(last=False)

    def list_snapshots(self, user: str) -> list[tuple[Job, LoadedJob]]:
        """Return each cached job that the token `user` has loaded, with its latest snapshot."""
        with self._lock:
            return [
                (cached.snapshots[user], cached)
                for cached in self._jobs.values()
                if user in cached.snapshots
            ]

    def expire_jobs(self, max_idle_seconds: float) -> None:
        """Remove the jobs that were last used under a time quota, at least that long ago."""
        deadline = time.monotonic() - max_idle_seconds
        with self._lock:
            for job_id, loaded_job in list(self._jobs.items()):
                if loaded_job.limited_use_time <= deadline:
                    del self._jobs[job_id]

    def evict_job(self, job_id: str) -> None:
        """Remove the job, if it is cached."""
        with self._lock:
            self._jobs.pop(job_id, None)
