"""A map of the points that the students picked on one board of the game."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dtrust_core.simulation import Dataset
from dtrust_ui.animation import theme
from dtrust_ui.animation.model import Animation, Panel, ScatterLayer, Style
from dtrust_ui.demos.common import legend
from dtrust_ui.demos.common.caption_text import format_count
from dtrust_ui.demos.common.grid import Grid

PICKED_STYLE = Style("circle", "accent", "paper", radius=4.5, opacity=0.6)
MAX_MARKER_SCALE = 4  # a factor on that radius


def build_click_map(data: Dataset, games: Sequence[Sequence[int]], shows_truth: bool) -> Animation:
    """Mark each picked point with an area proportional to the number of students who picked it.

    `games` holds each student's picks, as pool indices. `shows_truth` colours the pool by class.
    """
    counter = Counter(pick for picks in games for pick in picks)
    indices, counts = data.pool[list(counter)], np.array(list(counter.values()))
    scale = np.sqrt(counts) * min(1, MAX_MARKER_SCALE / np.sqrt(counts.max(initial=1)))
    pool_layers = [
        ScatterLayer.from_points(
            data.X[data.pool[data.y[data.pool] == code]],
            theme.build_unlabelled_style(code) if shows_truth else theme.UNKNOWN_CLASS,
            is_background=True,
        )
        for code in range(len(data.class_names))
    ]
    initial_layers = [
        ScatterLayer.from_points(
            data.X[data.initial[data.y[data.initial] == code]],
            theme.build_initial_label_style(code),
            tooltip=f"{name}, a first label",
        )
        for code, name in enumerate(data.class_names)
    ]
    pick_layer = ScatterLayer.from_points(
        data.X[indices], PICKED_STYLE, scale, "picked", {"students": counts}
    )
    panel = Panel(
        "Where the class clicked",
        Grid.from_points(data.X).extent,
        scatters=[*pool_layers, pick_layer, *initial_layers],
    )
    caption = f"{format_count(len(games), 'student')} made {format_count(counts.sum(), 'pick')}."
    if data.rare_clusters and data.clusters is not None:
        success_count = sum(
            data.count_queries_to_clusters(data.pool[list(picks)], data.rare_clusters) is not None
            for picks in games
        )
        rare_count = np.isin(data.clusters[indices], data.rare_clusters) @ counts
        caption += (
            f" {rare_count / max(counts.sum(), 1):.0%} were in rare clusters, "
            f"and {success_count} of {len(games)} found them all."
        )
    entries = [
        *legend.build_class_entries(data.class_names),
        ("area ∝ students", replace(PICKED_STYLE, radius=7)),
    ]
    return Animation([panel], [caption], legend=entries)
