"""A demo's builds as picklable tasks for `run_within_quota`. A worker imports no Streamlit."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from dtrust_core.array_types import Floats
from dtrust_core.quota import Quota, RoomBusyError, apply_quota, get_current_quota
from dtrust_core.worker_pool import Priority
from dtrust_ui.controls.declarations import USER_DATA, ControlValues
from dtrust_ui.demos.common import runs
from dtrust_ui.demos.common.base import ALL_STEPS, BuildOptions, Demo, DemoResult, ResultTransform
from dtrust_ui.demos.common.projected_dataset import ProjectedDataset, Projection
from dtrust_ui.demos.common.settings import DataSettings
from dtrust_ui.demos.common.user_dataset import UserDataset
from dtrust_ui.workers import run_within_quota

MAX_EMBEDDING_SECONDS = 20  # t-SNE exceeds a student's quota, but runs once for each data set
EMBEDDING_LOCK_TIMEOUT_SECONDS = 5
_embedding_lock = threading.Lock()  # so that embeddings occupy only one worker


@dataclass(frozen=True)
class BuildTask:
    """The arguments of `Demo.build`."""

    demo: Demo
    values: ControlValues
    options: BuildOptions
    user_data: UserDataset | None

    def build_result(self) -> DemoResult:
        """Build the result within the current quota."""
        return self._run(_serialise_result)

    def build_payload(self, transform: ResultTransform | None) -> bytes:
        """Build the serialised animation of `transform(result)` within the current quota."""
        return self._run(partial(_extract_payload, transform))

    def _run[T](self, finish: Callable[[DemoResult], T]) -> T:
        if not get_current_quota().is_limited or self.demo.is_cheap(self.values, self.user_data):
            return self._build(finish, None)
        # Send the data set only if it is used. `replace` omits its caches.
        user_data = self.user_data if self.values.get("data") == USER_DATA else None
        task = replace(self, user_data=user_data and replace(user_data))
        projection = self._load_projection()
        build = partial(task._build, finish, _load_embedding(projection) if projection else None)
        priority = self.demo.priority if self.options == ALL_STEPS else Priority.LOW
        return run_within_quota(build, priority)

    def _build[T](self, finish: Callable[[DemoResult], T], embedding: Floats | None) -> T:
        if embedding is not None:
            vars(self._load_projection())["xy"] = embedding
        return finish(self.demo.build(self.values, self.options, self.user_data))

    def _load_projection(self) -> Projection | None:
        if self.values.get("space") != "full":
            return None
        dataset = runs.load_dataset(DataSettings.from_values(self.values), self.user_data)
        return dataset.projection if isinstance(dataset, ProjectedDataset) else None


def _load_embedding(projection: Projection) -> Floats:
    """Return the cached property `projection.xy`, and let a worker compute it on a miss."""
    if "xy" in vars(projection):
        return projection.xy
    if not _embedding_lock.acquire(timeout=EMBEDDING_LOCK_TIMEOUT_SECONDS):
        raise RoomBusyError
    try:
        if "xy" not in vars(projection):
            with apply_quota(Quota(seconds=MAX_EMBEDDING_SECONDS)):
                vars(projection)["xy"] = run_within_quota(partial(getattr, projection, "xy"))
    finally:
        _embedding_lock.release()
    return projection.xy


def _serialise_result(result: DemoResult) -> DemoResult:
    if get_current_quota().is_limited:
        _ = result.packed  # cached on the result, which spares the server that work
    return result


def _extract_payload(transform: ResultTransform | None, result: DemoResult) -> bytes:
    return (transform(result) if transform else result).packed
