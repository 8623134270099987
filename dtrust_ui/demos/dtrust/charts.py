"""The charts of the D-TRUST demo. `CHARTS` holds all that is known about each."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
lazy from scipy.stats import spearmanr

from dtrust_core import DTrust, DTrustPlus
from dtrust_core.array_types import Floats
from dtrust_ui.animation.model import Chart, Series, format_number
from dtrust_ui.demos.common import runs
from dtrust_ui.demos.common.layer_builder import LayerBuilder, build_strategy_series
from dtrust_ui.demos.common.settings import RunSettings
from dtrust_ui.demos.common.user_dataset import UserDataset
from dtrust_ui.demos.dtrust.criteria import get_criterion, is_ranking

SEED_COUNT, LARGE_DATA_SEED_COUNT = 20, 5
LARGE_DATA_VALUES, LARGE_DATA_ROWS = 150_000, 2500
MIN_PLOTTED_SCORE = 0.001  # a logarithmic axis has no 0

type Metrics = Mapping[str, Any]


class PhaseOption(NamedTuple):
    label: str
    colour: str  # of its series


PHASES: dict[Literal["both", "discover", "rank"], PhaseOption] = {
    "both": PhaseOption("Both", "accent"),
    "discover": PhaseOption("Discovery only", "class2"),
    "rank": PhaseOption("Ranking only", "class3"),
}


class ChartInputs(NamedTuple):
    """A run, and what is needed to repeat it with variations."""

    builder: LayerBuilder
    strategy: DTrust
    settings: RunSettings
    user_data: UserDataset | None
    baseline_accuracy: Mapping[str, Floats]  # per step, by strategy name
    threshold_chart: Chart  # the strip plot shares its series, so they are serialised once


class ChartOption(NamedTuple):
    """One option of the chart menu. `build` also returns the metrics that only it computes."""

    label: str
    build: Callable[[ChartInputs], tuple[list[Chart], Metrics]]
    needs_all_steps: bool = False  # if so, previews omit it


def build_threshold_chart(builder: LayerBuilder) -> Chart:
    """Plot the mean dual against the threshold above which D-TRUST ranks."""
    x, criteria = builder.query_counts, [*map(get_criterion, builder.steps)]
    series = [
        Series.from_values("mean dual", x, [c.mean_dual for c in criteria], "accent"),
        Series.from_values("η threshold", x, [c.threshold for c in criteria], "ink", "dashed"),
    ]
    return Chart("When it ranks (shaded)", series, key="mean_dual")


def _build_accuracy_charts(inputs: ChartInputs) -> tuple[list[Chart], Metrics]:
    builder, strategy, x = inputs.builder, inputs.strategy, inputs.builder.query_counts
    series = [
        build_strategy_series(strategy.title, x, builder.accuracy),
        build_strategy_series("Margin", x, inputs.baseline_accuracy["margin"], "thin"),
        build_strategy_series("Random", x, inputs.baseline_accuracy["random"], "dashed"),
    ]
    if isinstance(strategy, DTrustPlus) and strategy.repair_discovery != strategy.repair_ranking:
        series[0] = replace(series[0], name="One repair")  # D-TRUST+ means both repairs
    chart = Chart("Test accuracy, by queries made", series, is_percent=True, key="accuracy")
    return [chart] if builder.is_projected else [inputs.threshold_chart, chart], {}


def _build_weight_charts(inputs: ChartInputs) -> tuple[list[Chart], Metrics]:
    x, criteria = inputs.builder.query_counts, [*map(get_criterion, inputs.builder.steps)]
    series = [
        Series.from_values("λ", x, [c.lam for c in criteria], "accent"),
        Series.from_values("γ", x, [c.gamma for c in criteria], "ink", "dashed"),
    ]
    return [Chart("Weights in F̂_disc, by queries made", series, key="weights")], {}


def _build_phase_charts(inputs: ChartInputs) -> tuple[list[Chart], Metrics]:
    """Plot the test accuracy of each choice of phases, averaged over seeds."""
    builder, x, metrics = inputs.builder, inputs.builder.query_counts, {}
    is_large = builder.data.X.size > LARGE_DATA_VALUES or len(builder.xy) > LARGE_DATA_ROWS
    seed_count = LARGE_DATA_SEED_COUNT if is_large else SEED_COUNT
    series = [Series.from_values("this run", x, builder.accuracy, "muted", "thin")]
    for phases, option in PHASES.items():
        mean_accuracy = runs.compute_mean_accuracy(
            replace(inputs.strategy, phases=phases), inputs.settings, inputs.user_data, seed_count
        )
        series.append(Series.from_values(option.label, x, mean_accuracy, option.colour, "bold"))
        metrics[f"mean_{phases}"] = 100 * mean_accuracy
    title = f"Test accuracy: means of {seed_count} seeds"
    return [Chart(title, series, is_percent=True, key="phases")], metrics


def _build_dual_charts(inputs: ChartInputs) -> tuple[list[Chart], Metrics]:
    """Plot each query's largest dual just after labelling against its F_rank just before."""
    run, columns = inputs.builder.run, []
    query_view = run.view(inputs.builder.data.X[run.queries])
    for step, next_step in pairwise(run.steps):
        new_indices = np.arange(len(step.model.rows), len(next_step.model.rows))
        columns.append(
            [
                get_criterion(step).compute_f_rank(query_view)[new_indices - len(run.initial)],
                next_step.model.duals[:, new_indices].max(axis=0),
                np.full(len(new_indices), is_ranking(step)),
            ]
        )
    scores, duals, phases = np.hstack(columns)
    groups = ("discovered", phases == 0, "class2"), ("ranked", phases == 1, "accent")
    series = [
        Series.from_values(
            f"{name}: {_format_correlation(_compute_correlation(scores[mask], duals[mask]))}",
            scores[mask].clip(min=MIN_PLOTTED_SCORE),
            duals[mask],
            colour,
            "dots",
        )
        for name, mask, colour in groups
        if mask.any()
    ]
    correlation = _compute_correlation(scores, duals)
    title = f"Dual that a query gets. Rank correlation: {_format_correlation(correlation)}"
    chart = Chart(
        title, series, "its F_rank beforehand", log_x=True, follows_step=False, key="duals"
    )
    return [chart], {"correlation": [correlation]}


def _compute_correlation(x: Floats, y: Floats) -> float:
    """Return Spearman's rank correlation, or NaN if `x` or `y` is constant."""
    return float(spearmanr(x, y).statistic) if np.ptp(x) and np.ptp(y) else np.nan


def _format_correlation(value: float) -> str:
    return "none" if np.isnan(value) else format_number(round(value, 2))


CHARTS = {
    "rivals": ChartOption("Accuracy", _build_accuracy_charts),
    "phases": ChartOption("By phases", _build_phase_charts, needs_all_steps=True),
    "duals": ChartOption("Score and dual", _build_dual_charts, needs_all_steps=True),
    "weights": ChartOption("λ and γ", _build_weight_charts),
}
