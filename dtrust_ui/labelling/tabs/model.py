"""The Model tab: feature weights by column, and a projection of the rows with predictions."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import streamlit as st

from dtrust_core.projection import project_to_plane
from dtrust_ui.animation import theme
from dtrust_ui.animation.model import ScatterLayer
from dtrust_ui.demos.common import legend
from dtrust_ui.demos.common.grid import Grid
from dtrust_ui.labelling.job_view import JobView
from dtrust_ui.shell import player_component
from dtrust_ui.user_data import scatter_plots
from dtrust_ui.user_data.table_html import format_bar_chart

MAX_LISTED_COLUMNS = 50


def render_model_tab(view: JobView) -> None:
    """Render the weights above the projection."""
    _render_weights(view)
    with st.container(key="map"):
        player_component.render_player(_build_projection_payload(view), "player:map")


def _render_weights(view: JobView) -> None:
    weights = view.state.feature_weights
    if weights is None:
        st.caption("Sparse features are used as they are, without weights.")
        return
    column_weights: dict[str, float] = defaultdict(float)
    for column, weight in zip(view.prepared.preparation.sources, weights.tolist(), strict=True):
        column_weights[column] += weight
    ranked = sorted(column_weights.items(), key=lambda item: -item[1])[:MAX_LISTED_COLUMNS]
    bars = ((name, weight / (ranked[0][1] or 1), f"{weight:.0%}") for name, weight in ranked)
    st.html(format_bar_chart(bars, "Each column's weight: its share of the distance between rows"))


def _build_projection_payload(view: JobView) -> bytes:
    state, classes, row = view.state, view.classes, view.displayed.row
    labelled_rows = np.flatnonzero(state.label_codes >= 0)
    labelled_rows = labelled_rows[scatter_plots.sample_indices(len(labelled_rows))]
    sampled_rows = state.pool_rows[scatter_plots.sample_indices(len(state.pool_rows))]
    # In a blind check, the displayed row's position would reveal the prediction.
    displayed_rows = [] if row is None or view.hides_predictions else [row]
    X = view.prepared.X[[*sampled_rows, *labelled_rows, *displayed_rows]]
    xy = project_to_plane(state.model.kernel_.transform(X).X if state.model else X)
    sampled_xy, labelled_xy, displayed_xy = np.split(
        xy, np.cumsum([len(sampled_rows), len(labelled_rows)])
    )

    def encode_labels(names: Iterable[str | None]) -> np.ndarray:
        return np.array([classes.index(name) if name else -1 for name in names], int)

    predicted_codes = encode_labels(state.predict_labels(X[: len(sampled_rows)]))
    label_codes = encode_labels(map(state.get_label, labelled_rows.tolist()))
    layers = [
        *scatter_plots.build_class_layers(
            sampled_xy, predicted_codes, classes, theme.build_unlabelled_style, "predicted {}"
        ),
        *scatter_plots.build_class_layers(
            labelled_xy, label_codes, classes, theme.build_labelled_style, "labelled {}"
        ),
        ScatterLayer.from_points(displayed_xy, theme.NEXT_QUERY),
    ]
    legend_entries = [
        *scatter_plots.build_class_legend(classes),
        ("predicted", scatter_plots.UNLABELLED_STYLE),
        *legend.LABELLED,
        ("this row", legend.NEXT_QUERY_STYLE),
    ]
    return scatter_plots.build_payload(
        "Map of the rows (PCA of the model's features)",
        Grid.from_points(xy, resolution=2).extent,
        layers,
        "Faint points have the model's prediction."
        + scatter_plots.format_sample_note(len(view.table)),
        legend=legend_entries,
    )
