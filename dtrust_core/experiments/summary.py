"""Statistics over seeds. Variants share each seed's split, so differences are paired."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from dtrust_core.array_types import Floats
from dtrust_core.experiments.experiment import Results, Trial
from dtrust_core.recovery import compute_precision_recall
from dtrust_core.validation import InputError, check_number

CONFIDENCE_LEVEL = 0.95
MIN_IMBALANCE_RATIO = 5  # largest to smallest class; from here on, use balanced accuracy
TIE_TOLERANCE = 1e-9  # percentage points; smaller differences are ties


class ConfidenceInterval(NamedTuple):
    """A mean and its confidence interval, as scalars or arrays. One sample gives NaN bounds."""

    mean: Any
    low: Any
    high: Any

    @property
    def sign(self) -> int:
        """+1 if the interval is above zero, −1 if it is below, and 0 if it contains zero."""
        return int(self.low > TIE_TOLERANCE) - int(self.high < -TIE_TOLERANCE)


def compute_t_interval(samples: Floats) -> ConfidenceInterval:
    """Return Student's t interval at `CONFIDENCE_LEVEL` for the mean of `samples` over axis 0."""
    sample_count, mean = len(samples), samples.mean(axis=0)
    if sample_count == 1:
        return ConfidenceInterval(mean, mean * np.nan, mean * np.nan)
    half_width = (
        stdtrit(sample_count - 1, (1 + CONFIDENCE_LEVEL) / 2)
        * samples.std(axis=0, ddof=1)
        / sample_count**0.5
    )
    return ConfidenceInterval(mean, mean - half_width, mean + half_width)


class Summary:
    """Statistics of `results` over the seeds that all variants finished. Scores are in percent.

    Attributes:
        baseline: The variant that the others are compared with; by default the first.
        target: The accuracy that `labels_to_target` counts up to, from 0 to 100. By default it is
            the baseline's mean final accuracy.
        metric_name: The metric of curves, areas, differences and `ranking`: "balanced accuracy" if
            `imbalance_ratio` is at least `MIN_IMBALANCE_RATIO`, otherwise "accuracy". `table` and
            `build_curves_table` have columns for both.
        imbalance_ratio: Test rows of the largest class, divided by those of the smallest.
        ranking: The variant names, by descending mean area.
        query_counts: The cumulative number of queries, (steps,).
    """

    def __init__(
        self, results: Results, target: float | None = None, baseline: str | None = None
    ) -> None:
        self.baseline = results.experiment.baseline if baseline is None else baseline
        if self.baseline not in (names := results.experiment.variants):
            raise InputError(f"baseline must be one of {', '.join(names)}, got {baseline!r}")
        if not results.seeds or self.baseline not in results.trials:
            raise InputError(
                f"too few runs have finished: none of the {len(results.outcomes)} outcomes "
                "completes a seed of the baseline and the other variants"
            )
        self.results, self.experiment, self.seeds = results, results.experiment, results.seeds
        self._trials = {
            name: [trials_by_seed[seed] for seed in self.seeds]
            for name, trials_by_seed in results.trials.items()
        }
        self.query_counts = self._trials[self.baseline][0].query_counts
        class_sizes = np.unique(
            self.experiment.data.y[self.experiment.data.test], return_counts=True
        )[1]
        self.imbalance_ratio = class_sizes.max() / class_sizes.min()
        self.uses_balanced_accuracy = bool(self.imbalance_ratio >= MIN_IMBALANCE_RATIO)
        self.metric_name = "balanced accuracy" if self.uses_balanced_accuracy else "accuracy"
        self.has_explicit_target = target is not None
        self.target = (
            self._get_scores(self.baseline, is_balanced=False)[:, -1].mean()
            if target is None
            else target
        )
        check_number("target", self.target, minimum=0, maximum=100)
        self.ranking = sorted(self._trials, key=lambda name: -self.compute_areas(name).mean())

    def __repr__(self) -> str:
        name_width, data = max(map(len, self.ranking)), self.experiment.data
        lines = [
            f"Summary of {len(self.seeds):,} seeds on {data.title}. Mean {self.metric_name}, %:"
        ]
        for name in self.ranking:
            difference = self.compute_difference(name, self.baseline)
            comparison = f"{difference.mean:+z.1f} against {self.baseline}"
            if len(self.seeds) > 1:
                comparison += (
                    f" ({CONFIDENCE_LEVEL:.0%} interval "
                    f"{difference.low:+z.1f} to {difference.high:+z.1f})"
                )
            line = f"  {name:{name_width}}  {self.compute_areas(name).mean():5.1f}"
            lines.append(line if name == self.baseline else f"{line}  {comparison}")
        return "\n".join(lines)

    def compute_mean_curve(self, name: str) -> ConfidenceInterval:
        """Return the mean learning curve of variant `name`, as arrays of shape (steps,)."""
        return ConfidenceInterval(
            *np.clip(
                compute_t_interval(self._get_scores(name, self.uses_balanced_accuracy)), 0, 100
            )
        )

    def compute_areas(self, name: str) -> Floats:
        """Return the area under each seed's learning curve (its mean over the steps), (seeds,)."""
        return self._get_scores(name, self.uses_balanced_accuracy).mean(axis=1)

    def compute_difference(self, name: str, other_name: str) -> ConfidenceInterval:
        """Return the paired difference in area, `name` − `other_name`, in percentage points."""
        return compute_t_interval(self.compute_areas(name) - self.compute_areas(other_name))

    def _get_scores(self, name: str, is_balanced: bool) -> Floats:
        """Return the accuracy or balanced accuracy in percent, (seeds, steps)."""
        trials = self._trials[name]
        return 100 * np.array(
            [
                trial.scores.balanced_accuracy if is_balanced else trial.scores.accuracy
                for trial in trials
            ]
        )

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row per variant, in `ranking` order. inf is never reached, and NaN not measured.

        The column names are public: they are the CSV headings in docs/comparing.md.
        """
        return pd.DataFrame(map(self._build_row, self.ranking))

    def build_curves_table(self) -> pd.DataFrame:
        """Return one row per step of every finished run, including seeds outside `seeds`.

        The column names are public CSV headings.
        """
        return pd.concat(
            pd.DataFrame(
                {
                    "name": name,
                    "seed": seed,
                    "queries": trial.query_counts,
                    "labels": _count_labels(trial),
                    "accuracy": 100 * trial.scores.accuracy,
                    "balanced_accuracy": 100 * trial.scores.balanced_accuracy,
                    "rarest_recall": 100 * trial.scores.rarest_recall,
                }
            )
            for name, trials_by_seed in self.results.trials.items()
            for seed, trial in trials_by_seed.items()
        ).reset_index(drop=True)

    def _build_row(self, name: str) -> dict[str, object]:
        trials = self._trials[name]
        precision, recall = self._compute_support_recovery(trials)
        cluster_query_counts = [
            np.inf if trial.queries_to_all_clusters is None else trial.queries_to_all_clusters
            for trial in trials
        ]
        return {
            "name": name,
            "seeds": len(trials),
            **self._compare_with_baseline(name, is_balanced=False),
            "target": self.target,
            "labels_to_target": np.median(
                [self._count_labels_to_target(trial) for trial in trials]
            ),
            "queries_to_all_clusters": (
                np.nan if self.experiment.data.clusters is None else np.median(cluster_query_counts)
            ),
            "sv_precision": precision,
            "sv_recall": recall,
            "ms_per_query": 1000
            * np.median([trial.cpu_seconds / trial.query_counts[-1] for trial in trials]),
            **self._compare_with_baseline(name, is_balanced=True),
            "rarest_recall": 100 * np.mean([trial.scores.rarest_recall[-1] for trial in trials]),
        }

    def _compare_with_baseline(self, name: str, is_balanced: bool) -> dict[str, float]:
        scores, baseline_scores = (
            self._get_scores(variant_name, is_balanced) for variant_name in (name, self.baseline)
        )
        difference = compute_t_interval((scores - baseline_scores).mean(axis=1))
        prefix = "balanced_" if is_balanced else ""
        return {
            f"{prefix}area": scores.mean(),
            f"{prefix}difference": difference.mean,
            f"{prefix}difference_low": difference.low,
            f"{prefix}difference_high": difference.high,
            f"final_{prefix}accuracy": scores[:, -1].mean(),
        }

    def _count_labels_to_target(self, trial: Trial) -> float:
        is_reached = 100 * trial.scores.accuracy >= self.target - TIE_TOLERANCE
        return _count_labels(trial)[is_reached.argmax()] if is_reached.any() else np.inf

    def _compute_support_recovery(self, trials: list[Trial]) -> Floats:
        """Return the mean precision and recall of the labelled rows as support vectors, in %."""
        pairs = [
            compute_precision_recall(
                trial.labelled_indices, self.results.support_indices[trial.task.seed]
            )
            for trial in trials
            if trial.task.seed in self.results.support_indices
        ]
        return 100 * np.mean(pairs, axis=0) if pairs else np.full(2, np.nan)


def _count_labels(trial: Trial) -> Floats:
    """Return the number of labels at each step, initial labels included, (steps,)."""
    return len(trial.labelled_indices) - trial.query_counts[-1] + trial.query_counts
