"""The strategies' speed and memory: `python -m benchmarks.strategies --data DIR`."""

import argparse
import time
import timeit
import tracemalloc
import warnings
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import MaxHerding, Quire, UncertaintySampling
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.activeml_baselines import CommitteeQuery, QueryFunction, build_expected_error_query
from benchmarks.engine import measure_peak_gigabytes
from benchmarks.real_data import load_features_and_labels, load_paper_split, make_capped_split
from benchmarks.timing import format_duration, measure_best_time, print_table
from dtrust_core import STRATEGIES, SVM, ActiveLearner
from dtrust_core.array_types import Floats, Indices
from dtrust_core.simulation import Dataset

INITIAL_LABEL_COUNT, ANSWER_COUNT = 20, 180
LENGTH_SCALE = 2.2
DIGITS_SVM = SVM(length_scale=LENGTH_SCALE)
type TableRow = tuple[str, ...]


def benchmark_memory(names: Collection[str]) -> Iterator[TableRow]:
    for name in names:
        start = time.perf_counter()
        peak = measure_peak_gigabytes(name, 100)
        yield STRATEGIES[name].title, f"{peak:.2f} GB", format_duration(time.perf_counter() - start)


def run_activeml_loop(data: Dataset, query: QueryFunction, budget: int) -> Indices:
    """Return scikit-activeml's queries. Unlike a `Run`, it does not test a model."""
    pool = data.pool
    labels, queries = np.where(np.isin(pool, data.initial), data.y[pool], np.nan), []
    for _ in range(budget):
        row = query(data.X[pool], labels)[0]
        labels[row] = data.y[pool[row]]
        queries.append(pool[row])
    return np.array(queries)


def benchmark_against_activeml(names: Collection[str]) -> Iterator[TableRow]:
    """Both sides follow one rule on one pool. The times are processor time."""
    classes, kernel = np.arange(10), {"metric_dict": {"gamma": 0.5 / LENGTH_SCALE**2}}
    for name, pool_size, budget, query in (
        ("quire", 400, 50, Quire(classes, **kernel).query),
        ("max-herding", 1250, 50, MaxHerding(normalize_samples=False, **kernel).query),
        ("committee", 1250, 50, CommitteeQuery(DIGITS_SVM, classes)),
        ("expected-error", 150, 5, build_expected_error_query(DIGITS_SVM, classes)),
    ):
        if name not in names:
            continue
        data = make_capped_split(
            "digits",
            *load_features_and_labels(Path(), "digits"),
            0,
            0.3,
            max_pool_size=pool_size,
            max_test_size=500,
        )
        run_engine = partial(data.run, name, DIGITS_SVM, budget)
        queries = run_engine().queries
        engine_seconds = min(timeit.repeat(run_engine, timer=time.process_time, number=1))
        start = time.process_time()
        equal_count = np.count_nonzero(run_activeml_loop(data, query, budget) == queries)
        yield (
            f"{STRATEGIES[name].title}, {budget} queries from {pool_size:,} digits",
            *_format_comparison(engine_seconds, time.process_time() - start),
            f"{equal_count} of {budget}",
        )


def benchmark_mc_ch(directory: Path) -> TableRow:
    run = partial(load_paper_split(directory, "yeast").run, svm=SVM(length_scale=0.24), budget=500)
    return "Yeast", *_format_comparison(
        *(measure_best_time(partial(run, name), 4) for name in ("dtrust", "mc-ch"))
    )


def make_labelling_job(row_count: int, class_count: int) -> tuple[Floats, Indices, SVM]:
    feature_count, rng = 20, np.random.default_rng(0)
    y = rng.integers(0, class_count, row_count)
    X = 0.6 * rng.normal(size=(class_count, feature_count))[y] + rng.normal(
        size=(row_count, feature_count)
    )
    return X, y, SVM(length_scale=feature_count**0.5)


def resume_job(X: Floats, y: Indices, label_count: int) -> tuple[ActiveLearner, Indices]:
    """Teach a new default learner `label_count` labels in one call, and make its first query."""
    learner = ActiveLearner(X)
    learner.teach(np.arange(label_count), y[:label_count])
    return learner, learner.query()


def time_answers(answer: Callable[[Indices], Indices], row: Indices) -> list[float]:
    times = []
    for _ in range(ANSWER_COUNT):
        start = time.perf_counter()
        row = answer(row)
        times.append(time.perf_counter() - start)
    return times


def time_engine_answers(X: Floats, y: Indices) -> list[float]:
    learner, first = resume_job(X, y, INITIAL_LABEL_COUNT)

    def answer(row: Indices) -> Indices:
        learner.teach(row, y[row])
        return learner.query()

    return time_answers(answer, first)


def time_activeml_answers(X: Floats, y: Indices, svm: SVM) -> list[float]:
    assert svm.length_scale is not None
    labels = np.where(np.arange(len(y)) < INITIAL_LABEL_COUNT, y, np.nan)
    svc = SVC(C=svm.C, gamma=0.5 / svm.length_scale**2, probability=True, random_state=0)
    classifier = SklearnClassifier(svc, classes=np.unique(y))
    sampler = UncertaintySampling("margin_sampling", random_state=0)

    def answer(row: Indices) -> Indices:
        labels[row] = y[row]
        return sampler.query(X, labels, classifier)

    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return time_answers(answer, np.array([INITIAL_LABEL_COUNT]))


def benchmark_answers() -> Iterator[TableRow]:
    for class_count in (2, 5):
        for row_count in (5000, 50_000):
            X, y, svm = make_labelling_job(row_count, class_count)
            tracemalloc.start()
            time_engine_answers(X, y)  # it also loads the compiled code
            memory = f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB"
            tracemalloc.stop()
            times = time_engine_answers(X, y)
            comparison = _format_comparison(mean(times), mean(time_activeml_answers(X, y, svm)))
            resume_time = format_duration(
                measure_best_time(partial(resume_job, X, y, INITIAL_LABEL_COUNT + ANSWER_COUNT), 1)
            )
            yield (
                f"{row_count:,} × 20, {class_count} classes",
                *comparison,
                format_duration(max(times)),
                memory,
                resume_time,
            )


def _format_comparison(first: float, second: float) -> TableRow:
    return format_duration(first), format_duration(second), f"{second / first:.1f}×"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, help="directory of data sets: see docs/reproduction.md"
    )
    parser.add_argument(
        "--strategies",
        nargs="+",
        choices=STRATEGIES,
        metavar="NAME",
        help="measure only these strategies' memory, and their speed against scikit-activeml",
    )
    options = parser.parse_args()
    directory, names = options.data, options.strategies or STRATEGIES
    # First, as a child process inherits its parent's peak.
    header = "100 queries on 100,000 × 50", "Peak memory", "Whole process"
    print_table(header, benchmark_memory(names))
    comparison = ("Ours", "scikit-activeml", "Ratio")
    with threadpool_limits(1):
        print_table(("Run", *comparison, "Same picks"), benchmark_against_activeml(names))
        if options.strategies:
            return
        if directory:
            print_table(("500 queries", "D-TRUST", "MC-CH", "Ratio"), [benchmark_mc_ch(directory)])
        last_count = INITIAL_LABEL_COUNT + ANSWER_COUNT
        title = f"Answer to next question, {INITIAL_LABEL_COUNT} to {last_count} labels"
        print_table(
            (title, *comparison, "Our slowest", "Our memory", "Resuming the job"),
            benchmark_answers(),
        )


if __name__ == "__main__":
    main()
