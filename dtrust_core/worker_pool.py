"""Worker processes that start on demand, with a bounded priority queue for their callers."""

import threading
import time
from bisect import insort
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from enum import IntEnum
from operator import itemgetter

from dtrust_core.quota import RoomBusyError
from dtrust_core.worker_process import WorkerProcess


class Priority(IntEnum):
    """The order in which waiting callers get a worker. `LOW` never occupies all workers."""

    HIGH = 0
    NORMAL = 1
    LOW = 2


class WorkerPool:
    """Lends each worker to one thread at a time, so that killing it affects no other call.

    Args:
        create_worker: Starts a worker. It is called in a background thread.
        max_worker_count: At least 2.
        max_queue_length: A caller is refused at once if this many would be served before it.
        max_wait_seconds: A caller is refused after this time, unless it waits only for a start.
    """

    def __init__(
        self,
        create_worker: Callable[[], WorkerProcess],
        max_worker_count: int,
        max_queue_length: int,
        max_wait_seconds: float,
    ) -> None:
        self._create_worker, self._max_worker_count = create_worker, max_worker_count
        self._max_queue_length, self._max_wait_seconds = max_queue_length, max_wait_seconds
        self._idle: list[WorkerProcess] = []  # most recently used last
        self._busy: dict[WorkerProcess, Priority] = {}
        self._starting_count = 0
        self._queue: list[tuple[Priority, Future[WorkerProcess]]] = []
        self._lock = threading.Lock()

    @contextmanager
    def acquire_worker(self, priority: Priority) -> Iterator[WorkerProcess]:
        """Yield a worker for the `with` block, or raise RoomBusyError."""
        future: Future[WorkerProcess] = Future()
        with self._lock:
            if sum(other <= priority for other, _ in self._queue) >= self._max_queue_length:
                raise RoomBusyError
            insort(self._queue, (priority, future), key=itemgetter(0))
            self._dispatch()
        while not wait([future], self._max_wait_seconds).done:
            with self._lock:
                if self._busy and not future.done():
                    self._queue.remove((priority, future))
                    raise RoomBusyError
        worker = future.result()
        try:
            yield worker
        finally:
            with self._lock:
                del self._busy[worker]
                self._idle.append(worker)
                self._dispatch()

    def start(self) -> None:
        """Start the first worker in the background, ahead of its use."""
        with self._lock:
            self._dispatch()

    def stop_idle_workers(self, max_idle_seconds: float) -> None:
        """Stop the workers that have been idle for that long, but keep one ready.

        If that one has grown through use, start another, so that a later call can stop it too.
        """
        deadline = time.monotonic() - max_idle_seconds
        with self._lock:
            expired = [worker for worker in self._idle if worker.last_use_time <= deadline]
            if expired and len(expired) == len(self._idle):
                expired.sort(key=lambda worker: worker.call_count)
                if expired.pop(0).call_count and not (self._starting_count or self._busy):
                    self._start_worker()
            self._idle = [worker for worker in self._idle if worker not in expired]
        for worker in expired:
            worker.kill()

    def _dispatch(self) -> None:
        """Assign idle workers to waiting callers, and start a spare. The caller holds the lock."""
        self._idle = [worker for worker in self._idle if worker.is_alive]
        while self._idle and self._queue:
            priority, future = self._queue[0]
            low_count = list(self._busy.values()).count(Priority.LOW)
            if priority is Priority.LOW and low_count >= self._max_worker_count - 1:
                break
            del self._queue[0]
            self._busy[worker := self._idle.pop()] = priority
            future.set_result(worker)
        if not (self._idle or self._starting_count) and len(self._busy) < self._max_worker_count:
            self._start_worker()

    def _start_worker(self) -> None:
        self._starting_count += 1
        threading.Thread(target=self._add_worker, name="worker-start", daemon=True).start()

    def _add_worker(self) -> None:
        try:
            worker = self._create_worker()
        except Exception as error:
            with self._lock:
                self._starting_count -= 1
                while self._queue and not self._busy:  # no worker would ever serve them
                    self._queue.pop()[1].set_exception(error)
            return
        with self._lock:
            self._starting_count -= 1
            self._idle.insert(0, worker)
            self._dispatch()
