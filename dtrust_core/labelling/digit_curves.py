"""Learning curves for a job on the built-in digits, whose true labels are known."""

from functools import lru_cache

import numpy as np

from dtrust_core.datasets import load_bundled
from dtrust_core.labelling.job import Job
from dtrust_core.learner import ActiveLearner

LABEL_COUNTS = (5, 10, 15, 20, 30, 45, 65, 100, 150, 225, 350, 500, 750, 1100)
BASELINE_RUN_COUNT = 3
MIN_TEST_ROWS = 100


def compute_digit_curves(job: Job) -> tuple[list[int], list[float], list[float]]:
    """Return label counts, and for each the accuracy of the job and of a random baseline.

    A learner is trained on the job's first labels, or for the baseline on the true labels of as
    many random rows. It is tested on all other rows.
    """
    digits = load_bundled("digits")
    class_names = [job.apply_renames(name) or "" for name in digits.class_names]
    true_labels = tuple(class_names[code] for code in digits.y)
    examples = tuple(job.labels_by_row.items())[: len(true_labels) - MIN_TEST_ROWS]
    counts = [*(n for n in LABEL_COUNTS if n < len(examples)), len(examples)][-len(LABEL_COUNTS) :]

    def compute_curve(ordered_examples: tuple[tuple[int, str], ...]) -> list[float]:
        return [_compute_accuracy(ordered_examples[:count], true_labels) for count in counts]

    row_orders = (
        np.random.default_rng(seed).permutation(len(true_labels)).tolist()
        for seed in range(BASELINE_RUN_COUNT)
    )
    baselines = [
        compute_curve(tuple((row, true_labels[row]) for row in rows)) for rows in row_orders
    ]
    return counts, compute_curve(examples), np.mean(baselines, axis=0).tolist()


def clear_curve_cache() -> None:
    """Clear the cached accuracies, whose keys hold the answers and class names of jobs."""
    _compute_accuracy.cache_clear()


@lru_cache(maxsize=512)
def _compute_accuracy(examples: tuple[tuple[int, str], ...], true_labels: tuple[str, ...]) -> float:
    """Train on `examples`, which are (row, label) pairs, and return the accuracy on the rest."""
    rows, labels = map(list, zip(*examples, strict=True))
    learner = ActiveLearner(load_bundled("digits").X, "random")
    learner.teach(rows, labels)
    return float(np.delete(learner.predict() == np.array(true_labels), rows).mean())
