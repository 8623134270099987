"""Whole D-TRUST and ALHS runs against refitting: `python -m benchmarks.engine --data DIR`."""

import argparse
import resource
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize, scale

from benchmarks.baselines import run_activeml_margin, run_refit_alhs, run_refit_dtrust
from benchmarks.real_data import load_features_and_labels, load_paper_split, make_capped_split
from benchmarks.timing import format_duration, measure_best_time, print_table
from dtrust_core import ALHS, SVM, DTrust, Run, simulate
from dtrust_core.datasets import load_bundled
from dtrust_core.scenes import make_scene
from dtrust_core.simulation import Dataset

HEADER = ("Run", "Ours", "Baseline", "Ratio", "Mean accuracy, ours / baseline")
SCENE_STRATEGY, SCENE_SVM = DTrust(lambda0=2, turning_point=5), SVM(length_scale=1.2)
type TableRow = tuple[str, str, str, str, str]


def measure_speedup(
    title: str, run_engine: Callable[[], Run], run_baseline: Callable[[], list[float]]
) -> TableRow:
    """Time both runs. Their mean accuracies show that they are equivalent."""
    accuracy, baseline_accuracies = run_engine().accuracy.mean(), []  # also compiles
    engine_seconds, baseline_seconds = (
        measure_best_time(run_engine),
        measure_best_time(lambda: baseline_accuracies.append(np.mean(run_baseline()))),
    )
    ratio, accuracies = (
        f"{baseline_seconds / engine_seconds:.1f}×",
        f"{accuracy:.1%} / {baseline_accuracies[0]:.1%}",
    )
    return (
        title,
        format_duration(engine_seconds),
        format_duration(baseline_seconds),
        ratio,
        accuracies,
    )


def measure_dtrust(title: str, data: Dataset, strategy: DTrust, svm: SVM, budget: int) -> TableRow:
    run_engine = partial(data.run, strategy, svm, budget)
    run_baseline = partial(run_refit_dtrust, data, strategy, svm, budget)
    return measure_speedup(f"{title}, {budget} queries", run_engine, run_baseline)


def measure_alhs(title: str, data: Dataset, svm: SVM) -> TableRow:
    budget = 30
    run_engine = partial(data.run, ALHS(), svm, budget)
    radius = run_engine().steps[0].criterion.hints.radius  # type: ignore[attr-defined]
    run_baseline = partial(run_refit_alhs, data, ALHS(), svm, budget, radius)
    return measure_speedup(f"ALHS, {title}, {budget} queries", run_engine, run_baseline)


def benchmark_dtrust(directory: Path | None) -> Iterator[TableRow]:
    scene = make_scene()
    rows = [measure_dtrust("Default scene", scene, SCENE_STRATEGY, SCENE_SVM, 100)]
    yield rows[-1]
    if directory:
        for title, name, strategy, svm in (
            ("Yeast", "yeast", DTrust(), SVM(length_scale=0.24)),
            ("Dermatology 1", "dermatology1", DTrust(lambda0=5), SVM(length_scale=0.69)),
            ("USPS, pool of 4,000", "usps", DTrust(eta=2), SVM(length_scale=11)),
        ):
            rows.append(
                measure_dtrust(title, load_paper_split(directory, name), strategy, svm, 500)
            )
            yield rows[-1]
        mean = geometric_mean(float(row[3].rstrip("×")) for row in rows)
        yield "Geometric mean of these four", "", "", f"{mean:.1f}×", ""
    yield measure_speedup(
        "Default scene, against scikit-activeml's margin loop",
        partial(scene.run, SCENE_STRATEGY, SCENE_SVM),
        partial(run_activeml_margin, scene, SCENE_SVM, 100),
    )


def benchmark_alhs(directory: Path | None) -> Iterator[TableRow]:
    yield measure_alhs("far-cluster scene", make_scene("far-cluster"), SVM(5, "linear"))
    yield measure_alhs("digits", load_bundled("digits"), SVM(length_scale=2.2))
    if directory:
        X, y = load_features_and_labels(directory, "banana")
        banana = make_capped_split(
            "banana", scale(X), y, 0, 0.3, max_pool_size=2000, max_test_size=1000
        )
        yield measure_alhs("Banana, pool of 2,000", banana, SVM(length_scale=0.62))
        usps = make_capped_split(
            "usps",
            *load_features_and_labels(directory, "usps"),
            0,
            0.3,
            max_pool_size=2000,
            max_test_size=1000,
        )
        yield measure_alhs("USPS, pool of 2,000", usps, SVM(length_scale=11))


def benchmark_extreme_inputs() -> Iterator[TableRow]:
    """Inputs far from the defaults."""
    rng, scene = np.random.default_rng(0), make_scene(seed=1)
    large, noisy = make_scene(classes=6, majority=800), make_scene(label_noise=0.3)
    y = rng.integers(0, 50, 5000)
    many_classes = Dataset.from_labels(
        "", rng.normal(size=(50, 20))[y] + rng.normal(size=(5000, 20)), y
    )
    words = sparse.random_array((5000, 50_000), density=0.001, rng=rng, format="csr")
    topics = sparse.random_array((5, 50_000), density=0.0002, rng=rng, format="csr")
    text = Dataset.from_labels("", sparse.csr_array(normalize(words + topics[y % 5] / 2)), y % 5)
    for title, data, svm in (
        ("6 classes, 5,000 points", large, SCENE_SVM),
        ("50 classes", many_classes, SVM(length_scale=6)),
        ("Sparse text, 50,000 words", text, SVM(length_scale=0.7)),
        ("30% label noise", noisy, SCENE_SVM),
        ("C = 1,000", scene, SVM(1000, length_scale=1.2)),
        ("Linear kernel", scene, SVM(kernel="linear")),
    ):
        yield measure_dtrust(title, data, SCENE_STRATEGY, svm, 200)


def measure_peak_gigabytes(strategy: str, budget: int) -> float:
    """Peak memory of a new process that runs on a pool of 100,000 × 50."""
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        return executor.submit(_run_large_pool, strategy, budget).result()


def _run_large_pool(strategy: str, budget: int) -> float:
    rng = np.random.default_rng(0)
    y = rng.integers(0, 10, 105_000)
    X = 0.4 * rng.normal(size=(10, 50))[y] + rng.normal(size=(len(y), 50))
    simulate(X, y, strategy, test=range(100_000, len(y)), budget=budget)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # kilobytes on Linux


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, help="directory of real data sets: see docs/results.md"
    )
    directory = parser.parse_args().data
    peak_gigabytes = measure_peak_gigabytes(
        "dtrust", 500
    )  # first, as a child process inherits its parent's peak
    for rows in (
        benchmark_dtrust(directory),
        benchmark_alhs(directory),
        benchmark_extreme_inputs(),
    ):
        print_table(HEADER, rows)
    print(f"\nPool of 100,000 × 50, 500 D-TRUST queries: {peak_gigabytes:.2f} GB at the peak")


if __name__ == "__main__":
    main()
