"""An experiment, its independent tasks, and their outcomes."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from scipy import sparse

from dtrust_core.array_types import Indices, RowIndices
from dtrust_core.experiments.scoring import SCORERS, Scores, compute_scores
from dtrust_core.experiments.sources import Source
from dtrust_core.recovery import find_pool_support_vectors
from dtrust_core.scenes import make_scene
from dtrust_core.simulation import Dataset
from dtrust_core.strategies import Strategy, StrategyLike, resolve_strategy
from dtrust_core.strategies.function import FunctionStrategy
from dtrust_core.svm import SVM
from dtrust_core.validation import InputError, ValidatedParameters, declare_parameter

_warmed_up: set[tuple[type, bool]] = set()  # (strategy class, is_sparse)


class Variant(NamedTuple):
    """One of the configurations that an experiment compares."""

    strategy: StrategyLike
    svm: SVM


class Task(NamedTuple):
    """A unit of work that depends on no other."""

    seed: int
    variant_name: str | None  # None finds the support vectors of the whole pool


class Trial(NamedTuple):
    """The outcome of one variant on one seed."""

    task: Task
    labelled_indices: RowIndices  # the initial labels, then the queries
    query_counts: Indices  # (steps,), cumulative; starts at 0
    scores: Scores
    queries_to_all_clusters: int | None  # None if some cluster never got a label
    cpu_seconds: float  # for the run, excluding `compute_scores`


class PoolSupport(NamedTuple):
    """The support vectors of an SVM trained on one seed's whole pool."""

    task: Task
    row_indices: RowIndices


type Outcome = Trial | PoolSupport


@dataclass(frozen=True, eq=False, repr=False)
class Experiment(ValidatedParameters):
    """Every variant on every seed. A seed fixes the split and the initial labels for all variants.

    Attributes:
        source: Maps a seed to a split data set; see `named_source` and `table_source`.
        variants: The configurations by name. The first is the baseline.
        budget: Queries per run.
        batch_size: Queries per step.
        seeds: The number of seeds, which count up from `first_seed`.
        scorer: The classifier that is trained on the labels and tested; a key of `SCORERS`.
        max_support_pool_size: Support vectors are not found for a pool with more rows, as the
            cost is quadratic in the pool size.
    """

    source: Source
    variants: Mapping[str, Variant]
    budget: int = declare_parameter(100, minimum=1, is_integer=True)
    batch_size: int = declare_parameter(1, minimum=1, is_integer=True)
    seeds: int = declare_parameter(5, minimum=1, maximum=10_000, is_integer=True)
    first_seed: int = declare_parameter(0, minimum=0, is_integer=True)
    scorer: str = "svm"
    max_support_pool_size: int = declare_parameter(10_000, minimum=0, is_integer=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.variants:
            raise InputError(f"variants must hold at least one strategy, got {self.variants!r}")
        if self.scorer not in SCORERS:
            raise InputError(f"scorer must be one of {', '.join(SCORERS)}, got {self.scorer!r}")
        if not len(self.data.test):
            raise InputError(
                f"the test set of {self.data.title!r} is empty: no class has two labelled rows"
            )
        if self.query_count < 1:
            raise InputError(
                f"{self.data.title!r} has no row left to query: "
                f"all {self.pool_size} pool rows are initial labels"
            )

    def __repr__(self) -> str:
        return (
            f"Experiment({', '.join(self.variants)} on {self.data.title}: "
            f"{self.query_count:,} queries, {self.seeds:,} seeds)"
        )

    @cached_property
    def data(self) -> Dataset:
        """The data set of `first_seed`. Those of the other seeds have the same sizes."""
        return self.source(self.first_seed)

    @property
    def pool_size(self) -> int:
        """The number of rows outside the test set, initial labels included."""
        return len(self.data.y) - len(self.data.test)

    @property
    def query_count(self) -> int:
        """Queries per run: `budget`, or the number of unlabelled pool rows if that is less."""
        return min(self.budget, self.pool_size - len(self.data.initial))

    @property
    def baseline(self) -> str:
        """The name of the variant that the others are compared with."""
        return next(iter(self.variants))

    @property
    def has_support_tasks(self) -> bool:
        """Whether each seed has a task that finds the pool's support vectors."""
        has_single_svm = len({variant.svm for variant in self.variants.values()}) == 1
        return has_single_svm and self.pool_size <= self.max_support_pool_size

    def list_tasks(self) -> list[Task]:
        """Return all tasks, ordered by seed, so that a prefix is an experiment with fewer seeds."""
        variant_names = [None, *self.variants] if self.has_support_tasks else list(self.variants)
        return [
            Task(self.first_seed + offset, name)
            for offset in range(self.seeds)
            for name in variant_names
        ]

    def run_task(self, task: Task) -> Outcome:
        """Run `task` in the calling thread."""
        data = self.source(task.seed)
        if task.variant_name is None:
            return PoolSupport(
                task, find_pool_support_vectors(data, self.variants[self.baseline].svm)
            )
        strategy, svm = self.variants[task.variant_name]
        _warm_up_strategy(resolve_strategy(strategy), sparse.issparse(data.X))
        start_time = time.thread_time()
        run = data.run(strategy, svm, self.budget, self.batch_size, task.seed)
        cpu_seconds = time.thread_time() - start_time
        return Trial(
            task=task,
            labelled_indices=np.concatenate([run.initial, run.queries]),
            query_counts=run.query_counts,
            scores=compute_scores(data, run, self.scorer),
            queries_to_all_clusters=data.count_queries_to_clusters(run.queries),
            cpu_seconds=cpu_seconds,
        )


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """The outcomes of the tasks that have finished, in any order."""

    experiment: Experiment
    outcomes: Sequence[Outcome]

    def __repr__(self) -> str:
        return f"Results({len(self.seeds):,} seeds of {self.experiment!r})"

    @cached_property
    def trials(self) -> dict[str, dict[int, Trial]]:
        """Trials by variant name, then by ascending seed. Variants with none are omitted."""
        trials: dict[str, dict[int, Trial]] = {name: {} for name in self.experiment.variants}
        for trial in sorted(self.outcomes, key=lambda outcome: outcome.task.seed):
            if isinstance(trial, Trial) and trial.task.variant_name is not None:
                trials[trial.task.variant_name][trial.task.seed] = trial
        return {name: trials_by_seed for name, trials_by_seed in trials.items() if trials_by_seed}

    @cached_property
    def support_indices(self) -> dict[int, RowIndices]:
        """The row indices of the pool's support vectors, by seed."""
        return {
            outcome.task.seed: outcome.row_indices
            for outcome in self.outcomes
            if isinstance(outcome, PoolSupport)
        }

    @property
    def has_all_variants(self) -> bool:
        """Whether every variant of the experiment has finished some common seed."""
        return bool(self.seeds) and len(self.trials) == len(self.experiment.variants)

    @cached_property
    def seeds(self) -> list[int]:
        """The seeds that every variant in `trials` has finished; only these can be paired."""
        if self.experiment.baseline not in self.trials:
            return []
        return sorted(set.intersection(*map(set, self.trials.values())))


def against_random(
    strategies: Iterable[StrategyLike], svm: SVM | None = None
) -> dict[str, Variant]:
    """Return variants by title: random sampling as the baseline, then each of `strategies`.

    All use `svm`, by default `SVM()`. Duplicates are dropped, and a repeated title gets a number.
    """
    variants: dict[str, Variant] = {}
    for strategy in map(resolve_strategy, ["random", *strategies]):
        variant = Variant(strategy, svm or SVM())
        if variant not in variants.values():
            titles = chain(
                [strategy.title], (f"{strategy.title} ({number})" for number in count(2))
            )
            variants[next(title for title in titles if title not in variants)] = variant
    return variants


def _warm_up_strategy(strategy: Strategy, is_sparse: bool) -> None:
    """Make a small run once per process, so that timings exclude imports and compilation."""
    if isinstance(strategy, FunctionStrategy):  # it may fail on other data
        strategy = resolve_strategy("margin")
    if (type(strategy), is_sparse) not in _warmed_up:
        scene = make_scene(majority=20, minority=5)
        X = sparse.csr_array(scene.X) if is_sparse else scene.X
        Dataset.from_labels("", X, scene.y).run(strategy, budget=3)
        _warmed_up.add((type(strategy), is_sparse))
