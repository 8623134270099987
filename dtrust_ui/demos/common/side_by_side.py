"""The charts, captions, table and metrics of runs that are shown side by side.

In every function, `builders` and `titles` are keyed by the entries of `SIDES`.
"""

from collections.abc import Mapping
from dataclasses import replace
from html import escape

import numpy as np

from dtrust_ui.animation.model import Animation, Chart, Series, Substep
from dtrust_ui.animation.theme import get_strategy_colour
from dtrust_ui.demos.common import caption_text
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.layer_builder import LayerBuilder
from dtrust_ui.demos.common.thumbnails import ThumbnailCollector

SIDES = ("left", "right")  # public: they prefix the metric names and the CSV headings


def build_side_by_side_charts(
    builders: Mapping[str, LayerBuilder], titles: Mapping[str, str]
) -> list[Chart]:
    """Chart the test accuracy and the rare clusters found, each if the data has any.

    The right run's series comes first in each chart.
    """
    colours = {side: get_strategy_colour(titles[side], titles.values()) for side in builders}

    def build_series(values: Mapping[str, np.ndarray | list[float]]) -> list[Series]:
        return [
            replace(
                Series.from_values(
                    titles[side], builders[side].query_counts, values[side], colours[side], kind
                ),
                panel_index=SIDES.index(side),
            )
            for side, kind in (("right", "bold"), ("left", "thin"))
            if side in builders
        ]

    charts = []
    if len(builders["left"].run.test):
        accuracy = {side: builder.accuracy for side, builder in builders.items()}
        charts.append(
            Chart("Test accuracy", build_series(accuracy), is_percent=True, key="accuracy")
        )
    if builders["left"].data.rare_clusters:
        rare_counts = {side: builders[side].compute_metrics()["rare_found"] for side in builders}
        charts.append(Chart("Rare clusters found", build_series(rare_counts), key="rare_found"))
    return [*charts[:-1], *(replace(last, x_title="queries") for last in charts[-1:])]


def build_side_by_side_captions(
    builders: Mapping[str, LayerBuilder], titles: Mapping[str, str]
) -> dict[Substep, list[str]]:
    """Return the substep captions. With two runs, each line starts with its side and title."""
    return caption_text.build_substep_captions(
        {
            f"{side.title()}, <b>{escape(titles[side])}</b>. " if len(builders) > 1 else "": builder
            for side, builder in builders.items()
        }
    )


def add_thumbnail_rows(
    animation: Animation, builders: Mapping[str, LayerBuilder], titles: Mapping[str, str]
) -> Animation:
    """Return `animation` with a thumbnail row of each run's queries, if the rows are images."""
    collector = ThumbnailCollector(builders["left"].data)
    thumbnail_rows = [
        row
        for panel_index, side in enumerate(builders)
        for row in collector.build_rows(titles[side], builders[side], panel_index)
    ]
    return replace(animation, thumbnail_rows=thumbnail_rows, images=collector.get_images())


def build_side_by_side_result(
    animation: Animation, builders: Mapping[str, LayerBuilder], script: str | None
) -> DemoResult:
    """Merge both runs' tables and metrics, under names like "left: step" and "left_accuracy"."""
    table = {
        f"{side}: {heading}": column
        for side in SIDES
        for heading, column in builders[side].build_table().items()
    }
    metrics = {
        f"{side}_{name}": values
        for side in SIDES
        for name, values in builders[side].compute_metrics().items()
    }
    return DemoResult(
        animation,
        table,
        metrics,
        script,
        main_panel_index=1,
        query_counts=builders["left"].query_counts.tolist(),
    )
