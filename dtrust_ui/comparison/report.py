"""A `Summary` as text, for both a page and a terminal."""

from math import isinf, isnan

import pandas as pd

from dtrust_core.experiments import SCORERS, Summary
from dtrust_core.experiments.summary import CONFIDENCE_LEVEL

SIGNIFICANCE_LABELS = {1: "better", 0: "within noise", -1: "worse"}


def format_table(summary: Summary, name_heading: str = "Strategy") -> pd.DataFrame:
    """Return `summary.table` as display strings, without the columns that were not measured."""
    table, experiment = summary.table, summary.experiment
    max_label_count = len(experiment.data.initial) + experiment.query_count

    def format_column(name: str, template: str, max_count: int = 0) -> list[str] | None:
        if table[name].isna().all():
            return None
        return [
            f"over {max_count}" if isinf(value) else template.format(value) for value in table[name]
        ]

    # With imbalanced classes, a constant prediction would reach the default target.
    has_target = summary.has_explicit_target or not summary.uses_balanced_accuracy
    rarest_heading = "Worst rare cluster" if experiment.data.rare_clusters else "Rarest class"
    columns = {
        name_heading: table["name"],
        "Balanced area" if summary.uses_balanced_accuracy else "Area": [
            f"{summary.compute_areas(name).mean():.1f}" for name in summary.ranking
        ],
        f"Against {summary.baseline}": [
            _format_difference(summary, name) for name in summary.ranking
        ],
        "Final": format_column("final_accuracy", "{:.1f}%"),
        "Balanced": format_column("final_balanced_accuracy", "{:.1f}%"),
        rarest_heading: format_column("rarest_recall", "{:.0f}%"),
        f"Labels to {summary.target:.1f}%": (
            format_column("labels_to_target", "{:g}", max_label_count) if has_target else None
        ),
        "All clusters": format_column("queries_to_all_clusters", "{:g}", experiment.query_count),
        "SV precision": format_column("sv_precision", "{:.0f}%"),
        "SV recall": format_column("sv_recall", "{:.0f}%"),
        "ms per query": format_column("ms_per_query", "{:.2f}"),
    }
    return pd.DataFrame({name: cells for name, cells in columns.items() if cells is not None})


def _format_difference(summary: Summary, name: str) -> str:
    if name == summary.baseline:
        return "baseline"
    difference = summary.compute_difference(name, summary.baseline)
    if isnan(difference.low):
        return f"{_format_signed(difference.mean)} (no interval)"
    interval = f"{_format_signed(difference.low)} to {_format_signed(difference.high)}"
    return f"{_format_signed(difference.mean)} ({interval}) {SIGNIFICANCE_LABELS[difference.sign]}"


def _format_signed(value: float) -> str:
    return f"{value:+z.1f}".replace("-", "−")


def format_conditions(summary: Summary) -> str:
    """Describe the data and the seeds, and each way in which the run differs from the request."""
    experiment, data, seed_count = summary.experiment, summary.experiment.data, len(summary.seeds)
    max_pool_size = experiment.max_support_pool_size
    notes = (  # (condition, text)
        (
            True,
            f"{data.title}: {experiment.pool_size:,} pool rows, {len(data.test):,} test rows, "
            f"{data.X.shape[1]:,} features, {len(data.class_names)} classes.",
        ),
        (bool(data.note), data.note),
        (
            summary.uses_balanced_accuracy,
            f"The largest class has {summary.imbalance_ratio:.0f} times the test rows of the "
            "rarest, so the verdict is on balanced accuracy.",
        ),
        (seed_count < experiment.seeds, f"Seeds finished: {seed_count} of {experiment.seeds}."),
        (seed_count > 1, f"{CONFIDENCE_LEVEL:.0%} intervals over {seed_count} seeds."),
        (
            experiment.query_count < experiment.budget,
            f"The pool ran out after {experiment.query_count} queries.",
        ),
        (experiment.scorer != "svm", f"{SCORERS[experiment.scorer]} scores the picks."),
        (
            0 < max_pool_size < experiment.pool_size,
            f"Support vectors are found only for pools of up to {max_pool_size:,} rows.",
        ),
    )
    return " ".join(text for condition, text in notes if condition)
