"""The default learner against other whole systems: `python -m benchmarks.labels_saved --data DIR`.

docs/reproduction.md has the protocol.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.datasets import load_wine, make_blobs
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.preprocessing import scale

from benchmarks.r_tables import HELD_OUT_TABLES, load_table
from benchmarks.real_data import PROTOCOL, load_protocol_split, make_capped_split
from benchmarks.timing import print_table
from dtrust_core import SVM, ActiveLearner
from dtrust_core.array_types import Floats
from dtrust_core.simulation import Dataset
from dtrust_core.tables import prepare, read_table

BUDGET, BATCH_SIZE, SEEDS = 120, 4, range(5)
REAL_LABEL_COLUMNS = {
    "Heart.csv": "AHD",
    "agaricus-lepiota.data": "edibility",
    "bank-additional.csv": "y",
    "credit-g.arff": "class",
    "penguins.csv": "species",
    "titanic.tab": "survived",
    "winequality-red.csv": "quality",
}
type Source = Callable[[int], Dataset]


def measure_learner_curve(
    data: Dataset, seed: int, budget: int = BUDGET, **options: Any
) -> list[float]:
    """Return the test accuracy after each batch. The pool must be the first rows of `data`."""
    learner, row_indices, curve = (
        ActiveLearner(data.X[data.pool], seed=seed, **options),
        data.initial,
        [],
    )
    for _ in range(1 + min(budget, len(data.pool) - len(row_indices) - BATCH_SIZE) // BATCH_SIZE):
        learner.teach(row_indices, data.y[row_indices])
        curve.append(np.mean(learner.predict(data.X[data.test]) == data.y[data.test]))
        row_indices = data.pool[learner.query(BATCH_SIZE)]
    return curve


def measure_forest_curve(data: Dataset, seed: int) -> list[float]:
    row_indices, curve = data.initial, []
    for _ in range(1 + BUDGET // BATCH_SIZE):
        with warnings.catch_warnings(action="ignore"):
            forest = ExtraTreesClassifier(100, random_state=seed).fit(
                data.X[row_indices], data.y[row_indices]
            )
        curve.append(forest.score(data.X[data.test], data.y[data.test]))
        margins = np.diff(np.sort(forest.predict_proba(data.X[data.pool]))[:, -2:])[:, 0]
        margins[row_indices] = np.inf
        row_indices = np.append(row_indices, np.argsort(margins, kind="stable")[:BATCH_SIZE])
    return curve


SYSTEMS: dict[str, Callable[[Dataset, int], list[float]]] = {
    "Default learner": measure_learner_curve,
    "With `SVM()` given": partial(measure_learner_curve, svm=SVM()),
    "Margin, RBF SVM": partial(measure_learner_curve, svm=SVM(), strategy="margin"),
    "Margin, extra trees": measure_forest_curve,
}


def make_split(X: Floats, labels: Any, seed: int) -> Dataset:
    return make_capped_split("", X, np.asarray(labels), seed, 0.3, 1500, 2500)


def load_source(path: Path, label: str) -> Source:
    data = prepare(read_table(path), label)
    return partial(make_split, data.X, data.labels)


def measure_mean_curve(system: Callable[..., list[float]], sources: list[Source]) -> Floats:
    runs = (delayed(system)(source(seed), seed) for source in sources for seed in SEEDS)
    return 100 * np.mean(Parallel(2)(runs), axis=0)


def generate_system_rows(directory: Path) -> Iterator[tuple[str, ...]]:
    groups: dict[str, list[Source]] = {
        "`uneven/`": [
            load_source(path, "class") for path in sorted(directory.glob("uneven/*.csv"))
        ],
        "The benchmark sets": [partial(load_protocol_split, directory, name) for name in PROTOCOL],
        "`real/`": [
            load_source(directory / "real" / name, label)
            for name, label in REAL_LABEL_COLUMNS.items()
        ],
    }
    for title, sources in groups.items():
        curves = [measure_mean_curve(system, sources) for system in SYSTEMS.values()]
        target = max(curve[-3:].mean() for curve in curves[2:])
        query_counts = [
            BATCH_SIZE * (curve >= target).argmax() if curve.max() >= target else None
            for curve in curves
        ]
        cells = (
            f"{curve.mean():.1f}, {query_count or f'over {BUDGET}'}"
            for curve, query_count in zip(curves, query_counts, strict=True)
        )
        yield title, f"{target:.1f}", *cells


def generate_robustness_rows() -> Iterator[tuple[str, ...]]:
    X, y = make_blobs(2000, 5, centers=4, cluster_std=2.5, random_state=3)
    noise, wine = np.random.default_rng(0).normal(size=(2000, 100)), load_wine()
    for title, features, labels, budget in (
        ("Four blobs in 5 features, 150 labels", scale(X), y, 148),
        ("… and 100 of noise", np.hstack([scale(X), noise]), y, 148),
        ("Wine, standardised, 40 labels", scale(wine.data), wine.target, 36),
        ("… and unscaled", wine.data, wine.target, 36),
    ):
        systems = (partial(measure_learner_curve, budget=budget, svm=svm) for svm in (None, SVM()))
        sources: list[Source] = [partial(make_split, features, labels)]
        yield title, *(f"{measure_mean_curve(system, sources)[-1]:.1f}" for system in systems)


def generate_held_out_rows(target: float) -> Iterator[tuple[str, ...]]:
    """The default learner on the tables that played no part in choosing its constants."""
    sources: list[Source] = [partial(make_split, *load_table(table)) for table in HELD_OUT_TABLES]
    curve = measure_mean_curve(measure_learner_curve, sources)
    query_count = (
        BATCH_SIZE * (curve >= target).argmax() if curve.max() >= target else f"over {BUDGET}"
    )
    yield f"{curve.mean():.2f}", f"{curve[88 // BATCH_SIZE]:.2f}", str(query_count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument("--data", type=Path, help="directory of the data sets")
    choice.add_argument(
        "--held-out",
        type=float,
        metavar="TARGET",
        help="count the queries to this accuracy, in percent, on the held-out tables",
    )
    arguments = parser.parse_args()
    if arguments.data:
        print_table(("Final accuracy, %", *list(SYSTEMS)[:2]), generate_robustness_rows())
        print_table(
            ("Mean accuracy, queries to target", "Target", *SYSTEMS),
            generate_system_rows(arguments.data),
        )
    else:
        header = "Mean accuracy", "After 88 queries", "Queries to target"
        print_table(header, generate_held_out_rows(arguments.held_out))


if __name__ == "__main__":
    main()
