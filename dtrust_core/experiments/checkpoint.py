"""Finished tasks on disk, so that an interrupted experiment can resume.

Each outcome is one JSON file, named by a digest of everything that determines it. It holds scores
and row indices, but no feature or label.
"""

import inspect
import json
import site
import sys
import sysconfig
import time
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import distributions
from pathlib import Path
from tempfile import NamedTemporaryFile

import joblib
import numpy as np
from threadpoolctl import threadpool_limits

from dtrust_core.cache_directory import get_cache_directory
from dtrust_core.experiments.experiment import Experiment, Outcome, PoolSupport, Task, Trial
from dtrust_core.experiments.scoring import Scores
from dtrust_core.experiments.versions import compute_files_digest
from dtrust_core.learner import ActiveLearner
from dtrust_core.strategies import resolve_strategy
from dtrust_core.strategies.function import FunctionStrategy
from dtrust_core.svm import SVM

MAX_UNUSED_SECONDS = 30 * 24 * 3600


def get_checkpoint_directory() -> Path:
    return get_cache_directory() / "runs"


def delete_expired_outcomes() -> None:
    """Delete the outcomes that were neither saved nor loaded within `MAX_UNUSED_SECONDS`."""
    for path in get_checkpoint_directory().glob("*.outcome"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > MAX_UNUSED_SECONDS:
                path.unlink()


class Checkpoint:
    """The stored outcomes of `experiment`, as computed by the code of `versions`.

    Its source must be picklable by reference, and each strategy built in or a `FunctionStrategy`.
    """

    def __init__(self, experiment: Experiment, versions: Mapping[str, str]) -> None:
        self.experiment = experiment
        self._common_digest = joblib.hash((experiment.source, versions), "sha1")
        self._variant_digests: dict[str | None, str] = {}

    def load_outcome(self, task: Task) -> Outcome | None:
        """Return the outcome of `task`, or None if its file is absent or damaged."""
        path = self._get_path(task)
        try:
            values = json.loads(path.read_bytes())
            if task.variant_name is None:
                outcome: Outcome = PoolSupport(task, np.array(values[0], np.intp))
            else:
                indices, query_counts, scores, *scalars = values
                arrays = np.array(indices), np.array(query_counts)
                outcome = Trial(task, *arrays, Scores(*np.array(scores)), *scalars)
        except OSError, ValueError, TypeError, LookupError:
            return None
        with suppress(OSError):
            path.touch()
        return outcome

    def save_outcome(self, outcome: Outcome) -> None:
        """Write `outcome` atomically, readable only by this account, or raise OSError."""
        path = self._get_path(outcome.task)
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with NamedTemporaryFile("w", dir=path.parent, suffix=".outcome", delete=False) as file:
            json.dump(outcome[1:], file, default=lambda array: array.tolist())
        Path(file.name).replace(path)

    def _get_path(self, task: Task) -> Path:
        name = task.variant_name
        if name not in self._variant_digests:
            inputs = self._common_digest, self._list_variant_inputs(name)
            self._variant_digests[name] = joblib.hash(inputs, "sha1")
        return get_checkpoint_directory() / f"{self._variant_digests[name]}-{task.seed}.outcome"

    def _list_variant_inputs(self, variant_name: str | None) -> list[object]:
        experiment = self.experiment
        strategy, svm = experiment.variants[variant_name or experiment.baseline]
        if variant_name is None:
            return [svm]
        strategy = resolve_strategy(strategy)
        inputs = [svm, experiment.budget, experiment.batch_size, experiment.scorer]
        if isinstance(strategy, FunctionStrategy):
            return inputs + self._list_function_inputs(strategy, svm)
        return [*inputs, strategy]

    def _list_function_inputs(self, strategy: FunctionStrategy, svm: SVM) -> list[object]:
        """Return what identifies a user's function: its code, its imports and its first scores.

        The scores cover inputs other than code, such as a data file or an environment variable.
        Computing them also resolves the function's deferred imports.
        """
        data, budget = self.experiment.data, self.experiment.budget
        with threadpool_limits(1):
            learner = ActiveLearner(data.X[data.pool], strategy, svm, budget)
            learner.teach(np.searchsorted(data.pool, data.initial), data.y[data.initial])
            scores = learner.scores()
        function_path = Path(inspect.getfile(inspect.unwrap(strategy.function)))
        return [
            strategy.title,
            scores,
            compute_files_digest({function_path, *_find_local_module_paths()}),
            sorted(f"{package.name} {package.version}" for package in distributions()),
        ]


def _find_local_module_paths() -> list[Path]:
    """Return the files of the imported modules that have no version: those not installed."""
    excluded_directories: tuple[str | Path, ...] = (
        *map(sysconfig.get_path, ("stdlib", "platstdlib", "scripts")),
        *site.getsitepackages(),
        site.getusersitepackages(),
        *(Path(__file__).parents[2] / name for name in ("dtrust_core", "dtrust_ui")),
    )
    # `getattr` would trigger the imports of a module that defines `__getattr__`.
    file_names = (
        inspect.getattr_static(each, "__file__", None) for each in [*sys.modules.values()]
    )
    paths = (Path(name) for name in file_names if isinstance(name, str))
    return [
        path
        for path in paths
        if not any(map(path.is_relative_to, excluded_directories)) and path.is_file()
    ]
