"""Builds the layers of a panel, the CSV table and the metrics from a run."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from dtrust_core import Run
from dtrust_core.array_types import Floats
from dtrust_core.quota import charge_cpu_time
from dtrust_core.simulation import Dataset, Step
from dtrust_core.strategies.herded_margin import HerdedMargin
from dtrust_core.view import View
from dtrust_ui.animation import theme
from dtrust_ui.animation.layers import build_labels
from dtrust_ui.animation.model import (
    Band,
    HeatmapLayer,
    LineLayer,
    Panel,
    ScatterLayer,
    Series,
    Style,
    TextLayer,
)
from dtrust_ui.demos.common import legend
from dtrust_ui.demos.common.base import ALL_STEPS, BuildOptions
from dtrust_ui.demos.common.grid import DEFAULT_RESOLUTION, Grid
from dtrust_ui.demos.common.heatmaps import build_class_heatmap, build_score_heatmap
from dtrust_ui.demos.common.projected_dataset import ProjectedDataset, get_coordinates

type FieldFunction = Callable[[Step, View], Any]  # returns a value per point of the view
BATCH_MARKER_SCALE = 0.55  # of the markers of a batch's later queries, relative to its first
PHASE_BADGES = ("discovery", "ranking")  # indexed by `DTrustCriterion.is_ranking`


def build_strategy_series(title: str, x: ArrayLike, y: ArrayLike, kind: str = "bold") -> Series:
    """Build a series in the colour of the strategy `title`. `kind` is a `SeriesKind`."""
    return Series.from_values(title, x, y, theme.get_strategy_colour(title), kind)


def find_bands(x: ArrayLike, mask: ArrayLike) -> list[Band]:
    """Return the intervals of `x` over which `mask` is true. Both have shape (steps,).

    An interval ends at the next step where `mask` is false, or else at the last step.
    """
    edges = np.flatnonzero(np.diff(np.asarray(mask, int), prepend=0, append=0))
    return [(start, end) for start, end in np.take(x, edges, mode="clip").reshape(-1, 2).tolist()]


def compute_decision_values(step: Step, view: View) -> Floats:
    """Return y_m(x), of shape (classes labelled so far, points of `view`)."""
    return view.decision(step.model)


class LayerBuilder:
    """Builds the layers, the table and the metrics of `run`, a simulation on `data`.

    Fields are evaluated on a grid if `data` has two features, and at the pool's points if it is a
    `ProjectedDataset`. The builder covers the steps of `run` at `step_indices`, by default those
    that `options` selects; "steps" in a shape counts those. With `hides_true_classes`, no layer
    reveals the class of an unlabelled point.
    """

    def __init__(
        self,
        data: Dataset,
        run: Run,
        options: BuildOptions = ALL_STEPS,
        hides_true_classes: bool = False,
        step_indices: Sequence[int] | None = None,
        grid: Grid | None = None,
    ) -> None:
        self.data, self.run, self.options = data, run, options
        self.hides_true_classes = hides_true_classes
        indices = list(
            range(len(run.steps))[options.step_slice] if step_indices is None else step_indices
        )
        self.steps = [run.steps[index] for index in indices]
        self.accuracy, self.query_counts = run.accuracy[indices], run.query_counts[indices]
        self.xy, self.is_projected = get_coordinates(data), isinstance(data, ProjectedDataset)
        self.style_indices = theme.find_style_indices(data.class_names)
        self.grid = grid or Grid.from_points(self.xy)
        self.view = self._pool_view if self.is_projected else run.view(self.grid.points)
        # Data set indices of the points labelled by the last step, in the order of labelling.
        self.labelled_indices = run.pool[self.steps[-1].model.rows]

    @cached_property
    def _pool_view(self) -> View:
        return self.run.view(self.data.X[self.run.pool])

    @cached_property
    def _pool_xy(self) -> np.ndarray:
        return self.xy[self.run.pool].astype(np.float32)

    def evaluate_field(self, field: FieldFunction, view: View | None = None) -> Iterator[Floats]:
        """Yield `field` at each step, on `view` or else `self.view`, charging the CPU quota."""
        return charge_cpu_time(field(step, view or self.view) for step in self.steps)

    def build_coarse_view(self) -> View:
        """Return a coarser grid's view, for a costly field that is as smooth as the kernel."""
        if self.is_projected:
            return self.view
        left, right, *_ = self.grid.extent
        resolution = np.clip(
            round(3.6 * (right - left) / self.run.kernel.length_scale), 40, DEFAULT_RESOLUTION
        )
        return self.run.view(Grid(self.grid.extent, resolution).points)

    @cached_property
    def boundary_layers(self) -> list[LineLayer]:
        """The layer of the decision boundary, or no layer for projected data."""
        if self.is_projected:
            return []
        layer = self.grid.build_boundary_layer(self.evaluate_field(self._compute_padded_decision))
        return [replace(layer, previous_style=theme.PREVIOUS_BOUNDARY)]

    def _compute_padded_decision(self, step: Step, view: View) -> Floats:
        """Return y_m(x), (classes, points). A class without labels is below every other."""
        values, class_count = compute_decision_values(step, view), len(self.data.class_names)
        if len(values) == class_count:
            return values
        padded = np.full((class_count, len(view)), values.min() - 1)
        padded[self._find_labelled_classes(step)] = values
        return padded

    def _find_labelled_classes(self, step: Step) -> np.ndarray:
        """Return the data set's class code for each class of `step.model`."""
        return np.unique(self.data.y[self.run.pool[step.model.rows]])

    def build_heatmap(
        self,
        name: str,
        field: FieldFunction,
        highlight: Literal["low", "high"],
        meaning: str,
        min_span: float = 0.01,
        view: View | None = None,
    ) -> HeatmapLayer:
        """Evaluate `field` on `view`. For the other parameters, see `build_score_heatmap`."""
        fields = self.evaluate_field(field, view)
        heatmap = build_score_heatmap(name, fields, highlight, meaning, min_span)
        colours = theme.POINT_COLOUR_MAP if self.is_projected else heatmap.colours
        return self.attach_pool_points(replace(heatmap, colours=colours), field)

    def attach_pool_points(self, heatmap: HeatmapLayer, field: FieldFunction) -> HeatmapLayer:
        """Return `heatmap` with the pool's coordinates and `field` at them, where required."""
        if self.options.include_point_values:
            values = np.array([*self.evaluate_field(field, self._pool_view)], np.float32)
            heatmap = replace(heatmap, point_values=values)
        if self.options.include_point_values or self.is_projected:
            heatmap = replace(heatmap, points=self._pool_xy, is_on_points=self.is_projected)
        return heatmap

    def build_score_heatmap(self) -> HeatmapLayer:
        """Build the heatmap of the score by which each step selects its queries."""
        return self.build_heatmap(
            "score",
            lambda step, view: step.criterion.score(view),
            "high",
            "high = asked first",
            min_span=1e-3,
            view=self.build_coarse_view() if isinstance(self.run.strategy, HerdedMargin) else None,
        )

    def build_class_heatmap(self) -> HeatmapLayer:
        """Build the heatmap of the class that each step's SVM predicts."""

        def predict_classes(step: Step, view: View) -> np.ndarray:
            return self._find_labelled_classes(step)[view.predict_class_codes(step.model)]

        predictions = self.evaluate_field(predict_classes)
        heatmap = build_class_heatmap(
            predictions, self.data.class_names, "wash" if self.is_projected else "tint"
        )
        return self.attach_pool_points(heatmap, predict_classes)

    def build_pool_layers(self) -> list[ScatterLayer]:
        """Build the pool's markers.

        For projected data the heatmap draws the points, so these are invisible tooltip targets.
        """
        xy, y = self._pool_xy, self.data.y[self.run.pool]
        if self.hides_true_classes:
            style = theme.INVISIBLE if self.is_projected else theme.UNKNOWN_CLASS
            return [
                ScatterLayer.from_points(
                    xy, style, tooltip="unlabelled", is_background=True, key="pool"
                )
            ]
        return [
            ScatterLayer.from_points(
                xy[y == code],
                theme.INVISIBLE
                if self.is_projected
                else theme.build_unlabelled_style(self.style_indices[code]),
                tooltip=f"unlabelled; truly {name}",
                is_background=True,
                key="pool",
            )
            for code, name in enumerate(self.data.class_names)
        ]

    def build_class_name_layers(self) -> list[TextLayer]:
        """Write each class's name at its median, for projected data, whose colours are scores."""
        if self.hides_true_classes or not self.is_projected:
            return []
        layers = []
        for code, name in enumerate(self.data.class_names):
            median = np.median(self.xy[self.data.y == code], axis=0)
            colour = theme.get_class_colour(self.style_indices[code])
            size = 1.35 if len(name) < 3 else 1.0
            layers.append(build_labels("class_names", median, name[:20], colour, "centre", size))
        return layers

    def build_labelled_layers(
        self,
        build_style: Callable[[int], Style] = theme.build_labelled_style,
        mask: np.ndarray | bool = True,
        tooltip: str = "labelled",
        duals: Floats | None = None,
    ) -> list[ScatterLayer]:
        """Build one layer per class, in which a point appears at the step that labels it.

        `build_style` takes a style index. `mask`, (labelled,), selects among `labelled_indices`.
        `duals`, (steps, labelled), are added to the tooltips.
        """
        order = np.arange(len(self.labelled_indices))
        is_labelled = order < (self.query_counts + len(self.run.initial))[:, None]
        query_numbers = np.maximum(order + 1 - len(self.run.initial), 0)
        values = {"query": query_numbers} | ({} if duals is None else {"aₙ": duals})
        layers = []
        for code, name in enumerate(self.data.class_names):
            selected = (self.data.y[self.labelled_indices] == code) & mask
            layers.append(
                ScatterLayer.from_points(
                    self.xy[self.labelled_indices[selected]],
                    build_style(self.style_indices[code]),
                    is_labelled[:, selected],
                    f"{name}, {tooltip}",
                    {label: array[..., selected] for label, array in values.items()},
                    key="labelled",
                )
            )
        return layers

    def compute_duals(self) -> Floats:
        """Return a_nm, (steps, classes, labelled). It is 0 until point n is labelled."""
        duals = np.zeros((len(self.steps), len(self.data.class_names), len(self.labelled_indices)))
        for step_duals, step in zip(duals, self.steps, strict=True):
            step_duals[:, : len(step.model.rows)] = step.model.weights
        return np.abs(duals)

    def build_query_layers(self) -> list[ScatterLayer]:
        """Mark each step's queries in the "ask" substep, and their classes in "answer"."""
        # Data set indices, (steps, batch size), padded with −1.
        indices = np.full((len(self.steps), max(len(step.picks) for step in self.steps)), -1)
        for step_queries, step in zip(indices, self.steps, strict=True):
            step_queries[: len(step.picks)] = self.run.pool[step.picks]
        xy, y = self.xy[indices], self.data.y[indices]
        scale = (indices >= 0) * np.where(np.arange(indices.shape[1]), BATCH_MARKER_SCALE, 1)
        answer_layers = (
            ScatterLayer.from_points(xy, theme.build_answer_style(index), scale * (y == code))
            for code, index in enumerate(self.style_indices)
        )
        return [
            replace(
                ScatterLayer.from_points(xy, theme.NEXT_QUERY, scale),
                substeps=("ask",),
                key="query",
            ),
            *(replace(layer, substeps=("answer",), key="query") for layer in answer_layers),
        ]

    def build_panel(
        self,
        title: str,
        heatmap: HeatmapLayer,
        *extra_scatters: ScatterLayer,
        lines: Sequence[LineLayer] = (),
    ) -> Panel:
        """Build the standard panel: the pool, the labels, the boundary and the next query.

        `extra_scatters` are drawn below the labelled points, and `lines` below the boundary.
        """
        scatters = [
            *self.build_pool_layers(),
            *extra_scatters,
            *self.build_labelled_layers(),
            *self.build_query_layers(),
        ]
        lines, texts = [*lines, *self.boundary_layers], self.build_class_name_layers()
        return Panel(title, self.grid.extent, heatmap, lines, scatters, texts)

    def build_legend(self, labelled_entries: legend.Legend = legend.LABELLED) -> legend.Legend:
        """Build the standard panel's legend, with `labelled_entries` for the labelled points."""
        entries = [*labelled_entries, ("next query", legend.NEXT_QUERY_STYLE)]
        if self.build_class_name_layers():
            return entries
        return [*legend.build_class_entries(self.data.class_names), *entries]

    def format_step_labels(self) -> list[str]:
        return [f"step {index} of {len(self.steps) - 1}" for index in range(len(self.steps))]

    def build_table(self) -> dict[str, list[object]]:
        """Return the CSV download's columns, with a row per step. The headings are public."""
        batches = [self.run.pool[step.picks] for step in self.steps]  # data set indices
        class_names, y = self.data.class_names, self.data.y
        return {
            "step": list(range(len(self.steps))),
            "queries made": self.query_counts.tolist(),
            "test accuracy": self.accuracy.tolist(),
            "next rows": [" ".join(map(str, batch)) for batch in batches],
            "their labels": [" ".join(class_names[code] for code in y[batch]) for batch in batches],
        }

    def compute_metrics(self) -> dict[str, list[float]]:
        """Return each metric's value per step. The names are public: lesson files use them."""
        queries, rare_clusters = self.run.queries, set(self.data.rare_clusters)
        # The cluster of each query: −1 for an outlier, and −2 if the data has no clusters.
        clusters = (
            np.full(len(queries), -2) if self.data.clusters is None else self.data.clusters[queries]
        )
        is_rare = [*(cluster in rare_clusters for cluster in clusters.tolist()), False]
        return {
            "accuracy": (100 * self.accuracy).tolist(),
            "rare_found": [
                len(set(clusters[:count]) & rare_clusters) for count in self.query_counts
            ],
            "next_is_rare": [int(is_rare[count]) for count in self.query_counts],
            "outliers_asked": np.cumsum([0, *(clusters == -1)])[self.query_counts].tolist(),
        }
