"""Simulated runs on fully labelled data. A `Dataset` starts a `Run`, which refers back to it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dtrust_core.array_types import (
    ClassCodes,
    Floats,
    Indices,
    Matrix,
    PoolIndex,
    PoolIndices,
    RowIndex,
    RowIndices,
)
from dtrust_core.kernels import Kernel
from dtrust_core.learner import ActiveLearner
from dtrust_core.quota import charge_cpu_time
from dtrust_core.strategies import DEFAULT_STRATEGY, StrategyLike
from dtrust_core.strategies.base import Criterion, Strategy
from dtrust_core.svm import SVM, Model
from dtrust_core.validation import (
    InputError,
    check_number,
    encode_labels,
    to_matrix,
    to_row_indices,
)
from dtrust_core.view import View
lazy from dtrust_core.projection import project_to_plane


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A labelled data set, split into test rows and a pool. Its row indices index `X`."""

    title: str
    X: Matrix
    y: ClassCodes  # (rows,): indices into `class_names`
    class_names: tuple[str, ...]
    initial: RowIndices  # labelled before the first query
    test: RowIndices
    clusters: Indices | None = None  # scenes only: each row's cluster index, or −1 for an outlier
    rare_clusters: tuple[int, ...] = ()  # the indices of the small, distant clusters
    note: str = ""  # describes any preprocessing, for display

    def __repr__(self) -> str:
        size = f"{self.X.shape[0]:,} rows, {self.X.shape[1]:,} features"
        return f"Dataset({self.title!r}: {size}, {len(self.class_names)} classes)"

    @classmethod
    def from_labels(
        cls, title: str, X: Matrix, labels: Any, seed: int = 0, note: str = ""
    ) -> Dataset:
        """Encode `labels`, (rows,), which are numbers or text, and `split` the rows by `seed`."""
        classes, y = encode_labels(labels, X.shape[0], "the label column")
        if len(classes) < 2:
            raise InputError(f"at least two classes are needed, but the data has {len(classes)}")
        return cls(title, X, y, tuple(map(str, classes)), *split(y, seed), note=note)

    @property
    def pool(self) -> RowIndices:
        """The row index of each pool index: all rows but `test`, in ascending order."""
        return np.delete(np.arange(len(self.y), dtype=RowIndex), self.test)

    def resplit(self, seed: int) -> Self:
        """Return a copy with `initial` and `test` drawn from `seed`."""
        initial, test = split(self.y, seed)
        return replace(self, initial=initial, test=test)

    def run(
        self,
        strategy: StrategyLike,
        svm: SVM | None = None,
        budget: int = 100,
        batch_size: int = 1,
        seed: int = 0,
        max_steps: int | None = None,
    ) -> Run:
        """`simulate` on this split. `max_steps` truncates the run, but not its schedule."""
        classes = np.arange(len(self.class_names))
        return record_run(self, classes, strategy, svm, budget, batch_size, seed, max_steps)

    def count_queries_to_clusters(
        self, queries: RowIndices, clusters: tuple[int, ...] | None = None
    ) -> int | None:
        """Count the `queries` until each of `clusters`, by default all, has a label.

        Returns None if one never does, or if the data set has no clusters.
        """
        if self.clusters is None:
            return None
        required = range(self.clusters.max() + 1) if clusters is None else clusters
        visited = self.clusters[np.concatenate([self.initial, queries])].tolist()
        if not set(required) <= set(visited):
            return None
        last_index = max((visited.index(cluster) for cluster in required), default=0)
        return max(0, last_index + 1 - len(self.initial))

    def on_plane(self) -> Dataset:
        """Return a copy whose two features are the first principal components."""
        feature_count = self.X.shape[1]
        note = f"{feature_count} features projected to a plane (PCA) and learned there."
        return replace(
            self, X=project_to_plane(self.X), note=note if feature_count > 2 else self.note
        )


class Step(NamedTuple):
    """The state before a query, and that query.

    `picks` and `model.rows` are pool indices. `run.pool` maps them to the data set's row indices:
    `run.pool[run.steps[0].picks[0]] == run.queries[0]`.
    """

    model: Model
    classes: NDArray[Any]  # the labels seen so far, which the model's class codes index
    criterion: Criterion
    picks: PoolIndices  # empty at the last step

    def __repr__(self) -> str:
        return f"Step({self.model!r}, picks={self.picks.tolist()})"


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """The record of a simulation. Its own index arrays index `X`; its steps' index the pool."""

    pool: RowIndices  # the row index of each pool index
    test: RowIndices
    initial: RowIndices
    queries: RowIndices  # in the order queried
    accuracy: Floats  # on the test rows, from 0 to 1, (steps,)
    steps: tuple[Step, ...]  # the first is before any query, and the last after all
    kernel: Kernel
    strategy: Strategy
    data: Dataset
    svm: SVM

    def __repr__(self) -> str:
        first, last, mean = *self.accuracy[[0, -1]], self.accuracy.mean()
        accuracy = f"accuracy {first:.1%} → {last:.1%}, mean {mean:.1%}"
        return (
            f"Run({self.strategy.title}: {len(self.queries):,} queries from a pool of "
            f"{len(self.pool):,}, {accuracy if len(self.test) else 'no test rows'})"
        )

    @property
    def query_counts(self) -> NDArray[np.intp]:
        """The number of queries answered before each step, (steps,)."""
        return np.array([len(step.model.rows) - len(self.initial) for step in self.steps])

    def view(self, X: Matrix) -> View:
        """Return a view of `X`, (points, features), for any step's model or criterion."""
        return _build_view(self.steps[-1].model, to_matrix(X))


def split(y: Any, seed: int = 0, test_share: float = 0.3) -> tuple[RowIndices, RowIndices]:
    """Return (initial, test), indices into `y`: one row, and `test_share`, of each class."""
    check_number("test_share", test_share, minimum=0, maximum=0.95)
    rng = np.random.default_rng(seed)
    y = np.ravel(y)
    by_class = [rng.permutation(np.flatnonzero(y == label)) for label in np.unique(y)]
    test = np.concatenate([rows[1:][: round(test_share * len(rows))] for rows in by_class])
    return np.array([rows[0] for rows in by_class], RowIndex), np.sort(test).astype(RowIndex)


def simulate(
    X: Any,
    y: Any,
    strategy: StrategyLike = DEFAULT_STRATEGY,
    svm: SVM | None = None,
    initial: Any = None,
    test: Any = None,
    budget: int = 100,
    batch_size: int = 1,
    seed: int = 0,
) -> Run:
    """Run active learning on `X`, (rows, features), answering each query from `y`, (rows,).

    Args:
        strategy: A `Strategy`, a key of `STRATEGIES`, or a function that scores points.
        svm: By default `SVM()`. The features are never weighted.
        initial: Row indices of `X` that are labelled at the start; by default one per class.
        test: Row indices of `X` that are withheld from the pool; by default 30% of each class.
        budget: The number of queries. The run ends earlier if the pool is exhausted.
        batch_size: The number of queries per step.
        seed: For the default split, tie-breaking and all sampling.
    """
    check_number("seed", seed, minimum=0, is_integer=True)
    X = to_matrix(X)
    classes, class_codes = encode_labels(y, X.shape[0], "y")
    initial, test = _resolve_split(class_codes, initial, test, seed)
    data = Dataset("", X, class_codes, tuple(map(str, classes)), initial, test)
    return record_run(data, classes, strategy, svm, budget, batch_size, seed)


def record_run(
    data: Dataset,
    classes: NDArray[Any],
    strategy: StrategyLike,
    svm: SVM | None,
    budget: int,
    batch_size: int,
    seed: int,
    max_steps: int | None = None,
) -> Run:
    """`simulate` on the split of `data`. `classes` maps its class codes to `Step.classes`."""
    check_number("batch_size", batch_size, minimum=1, is_integer=True)
    X, pool = to_matrix(data.X), data.pool
    initial, test = np.array(data.initial), np.array(data.test)
    svm = svm or SVM()
    learner = ActiveLearner(X[pool], strategy, svm, budget, seed)
    initial_picks = np.searchsorted(pool, initial).astype(PoolIndex)
    all_steps = _iter_steps(learner, data.y[pool], classes, initial_picks, batch_size)
    steps = tuple(charge_cpu_time(islice(all_steps, max_steps)))
    queries = pool[np.concatenate([step.picks for step in steps])]
    accuracy = _compute_accuracy(steps, X[test], classes[data.y[test]])
    for array in (pool, test, initial, queries, accuracy):
        array.flags.writeable = False
    kernel = learner.pool.kernel
    return Run(pool, test, initial, queries, accuracy, steps, kernel, learner.strategy, data, svm)


def _resolve_split(
    y: ClassCodes, initial: Any, test: Any, seed: int
) -> tuple[RowIndices, RowIndices]:
    """Validate `initial` and `test`, and replace None by a default disjoint from the other."""
    if initial is not None:
        unique_indices = dict.fromkeys(to_row_indices(initial, len(y), "initial"))
        initial = np.array(list(unique_indices), RowIndex)
    if test is None:
        test = np.setdiff1d(split(y, seed)[1], [] if initial is None else initial)
    test = np.array(to_row_indices(test, len(y), "test"), RowIndex)
    is_in_pool = np.ones(len(y), bool)
    is_in_pool[test] = False
    pool = np.flatnonzero(is_in_pool)
    if not len(pool):
        raise InputError(f"test must leave a pool to query, got all {len(y):,} rows")
    if initial is None:
        initial = pool[split(y[pool], seed)[0]]
    if not is_in_pool[initial].all():
        raise InputError(f"row {initial[~is_in_pool[initial]][0]} is in both initial and test")
    return initial, test


def _iter_steps(
    learner: ActiveLearner,
    pool_class_codes: ClassCodes,
    classes: NDArray[Any],
    picks: PoolIndices,
    batch_size: int,
) -> Iterator[Step]:
    """Teach the initial `picks`, and yield steps until the budget or the pool is exhausted.

    Pool row i has the label `classes[pool_class_codes[i]]`.
    """
    remaining_count = min(learner.pool.budget, len(pool_class_codes) - len(picks))
    seen_classes, codes = classes[:0], pool_class_codes.tolist()
    while True:
        learner.update_labels({pool_index: codes[pool_index] for pool_index in picks.tolist()})
        if len(seen_classes) != len(learner.model.offsets):
            seen_classes = classes[learner.classes]
        picks = learner.query(min(batch_size, remaining_count)) if remaining_count else picks[:0]
        yield Step(learner.model, seen_classes, learner.criterion, picks)
        if not remaining_count:
            return
        remaining_count -= len(picks)


def _compute_accuracy(steps: tuple[Step, ...], X: Matrix, labels: NDArray[Any]) -> Floats:
    """Return each step's accuracy on `X`: NaN if it is empty, and 0 for a model with no class."""
    if not len(labels):
        return np.full(len(steps), np.nan)
    view = _build_view(steps[-1].model, X)
    correct_counts, classes = np.zeros(len(steps)), None
    for step_index, step in enumerate(steps):
        if not len(step.classes):
            continue
        if step.classes is not classes:
            classes = step.classes
            codes = np.where(np.isin(labels, classes), np.searchsorted(classes, labels), -1)
        correct_counts[step_index] = np.count_nonzero(view.predict_class_codes(step.model) == codes)
    return correct_counts / len(labels)


def _build_view(last_model: Model, X: Matrix) -> View:
    """Return a view of `X`, with the kernel columns of a whole run computed in one product."""
    view = View(last_model.kernel, last_model.kernel.transform(X))
    view.cache.cache_columns(last_model.rows)
    return view
