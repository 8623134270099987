"""A cost model for experiments. It uses sizes only, and is accurate to a small factor."""

from typing import NamedTuple

from scipy import sparse

from dtrust_core.experiments.experiment import Experiment, Variant
from dtrust_core.strategies import DTrustPlus, HerdedMargin, MaxHerding, resolve_strategy
from dtrust_core.svm import SVM


class Cost(NamedTuple):
    seconds: float  # CPU time on one core
    megabytes: float  # memory that scales with the data; excludes strategies' bounded caches
    peak_megabytes: float  # of a process that runs a task; excludes the same, and the libraries


class _Sizes(NamedTuple):
    row_count: int
    pool_size: int
    feature_count: float  # stored values per row
    class_count: int
    label_count: int
    step_count: int


def estimate_cost(experiment: Experiment) -> Cost:
    """Estimate the cost of all tasks of `experiment`, without running any."""
    data = experiment.data
    value_count = data.X.nnz if sparse.issparse(data.X) else data.X.size
    size = _Sizes(
        row_count=len(data.y),
        pool_size=experiment.pool_size,
        feature_count=value_count / len(data.y),
        class_count=len(data.class_names),
        label_count=len(data.initial) + experiment.query_count,
        step_count=1 + -(-experiment.query_count // experiment.batch_size),
    )
    seconds_per_seed = sum(
        _estimate_training_seconds(size, variant.svm)
        + _estimate_selection_seconds(size, variant)
        + _estimate_scoring_seconds(size, experiment.scorer)
        for variant in experiment.variants.values()
    )
    if experiment.has_support_tasks:
        svm = experiment.variants[experiment.baseline].svm
        seconds_per_seed += size.pool_size**2 * (
            1e-8
            + 1e-10 * size.feature_count
            + 2e-9 * size.class_count * _estimate_solver_factor(svm)
        )
    has_sample_kernel = any(
        isinstance(resolve_strategy(variant.strategy), MaxHerding | HerdedMargin | DTrustPlus)
        for variant in experiment.variants.values()
    )
    cached_values_per_row = 270 if has_sample_kernel else 10  # fitted to measured peaks
    return Cost(
        experiment.seeds * seconds_per_seed,
        8e-6 * (6 * value_count + 4 * size.row_count * (size.label_count + size.class_count)),
        8e-6 * (6 * value_count + size.row_count * (2 * size.label_count + cached_values_per_row)),
    )


def _estimate_solver_factor(svm: SVM) -> float:
    """The solver's relative work, which grows with C, and faster with a linear kernel."""
    return 1 + svm.C / (100 if svm.kernel == "rbf" else 20)


def _estimate_training_seconds(size: _Sizes, svm: SVM) -> float:
    kernel_seconds = 3e-10 * size.row_count * size.label_count * (size.feature_count + 5)
    step_seconds = 6e-5 + size.class_count * size.label_count * (
        1e-11 * size.row_count + 1e-10 * size.label_count * _estimate_solver_factor(svm)
    )
    return 1e-3 + kernel_seconds + size.step_count * step_seconds


def _estimate_selection_seconds(size: _Sizes, variant: Variant) -> float:
    neighbour_pairs = size.pool_size * min(size.pool_size, 5000)
    coverage_pairs = size.pool_size * min(size.pool_size, max(25e6 / size.pool_size, 400))
    herding_seconds = coverage_pairs * (
        3e-10 * size.label_count + 5e-11 * size.feature_count + 5e-9
    )
    hint_count = min(size.pool_size / 2, 1000)
    hinted_fit_seconds = 2e-9 * hint_count**2 * _estimate_solver_factor(variant.svm)
    kernel_size = size.label_count * size.pool_size
    density_pairs = size.pool_size * min(size.pool_size, max(4e6 / size.pool_size, 400))
    candidate_count = min(size.pool_size, max(50_000 / size.class_count, 100))
    look_ahead_seconds = 150 * (
        1e-8 + 3e-9 * size.class_count + 5e-11 * (size.feature_count + size.label_count)
    )
    seconds_by_title = {
        "Random": 0.0,
        "Margin": 0.0,
        "Entropy": 5e-9 * size.step_count * size.pool_size * size.class_count,
        "Least confident": 5e-9 * size.step_count * size.pool_size * size.class_count,
        "Density-weighted": density_pairs * (5e-9 + 5e-11 * size.feature_count),
        "Committee": 7 * _estimate_training_seconds(size._replace(feature_count=0), variant.svm),
        "Expected error": size.step_count * (5e-4 + candidate_count * look_ahead_seconds),
        "D-TRUST": 5e-9 * size.step_count * size.pool_size * size.class_count,
        "ALHS": min(size.step_count, 15) * size.class_count * hinted_fit_seconds,
        "QUIRE": size.step_count * (2e-4 + 1e-9 * kernel_size),
        "Graph density": 1e-5 * size.pool_size + 1e-9 * neighbour_pairs * size.feature_count,
        "MC-CH": size.step_count * (1e-4 * size.class_count + 1e-9 * kernel_size),
    }
    # Any other strategy is assumed to be as expensive as herding.
    return seconds_by_title.get(resolve_strategy(variant.strategy).title, herding_seconds)


def _estimate_scoring_seconds(size: _Sizes, scorer: str) -> float:
    knn_row_seconds = 2e-6 + size.label_count * (5e-9 + 1e-10 * size.feature_count)
    step_seconds = {
        "svm": 0.0,
        "logistic": 2e-3 + 5e-8 * size.label_count * size.feature_count * size.class_count,
        "knn": 1e-3 + (size.row_count - size.pool_size) * knn_row_seconds,
    }
    return size.step_count * step_seconds[scorer]
