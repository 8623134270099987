"""The open file as a scatter plot, and as the data set of other pages."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from dtrust_core.projection import project_to_plane
from dtrust_core.tables import Prepared
from dtrust_core.tables.limits import MAX_COLUMNS
from dtrust_core.validation import sanitise_text
from dtrust_ui.animation import theme
from dtrust_ui.demos.common.grid import Grid
from dtrust_ui.demos.common.user_dataset import UserDataset
from dtrust_ui.shell import player_component
from dtrust_ui.shell.session import get_or_compute
from dtrust_ui.user_data import scatter_plots, table_html
from dtrust_ui.user_data.file_panel import PreparedUpload

PROJECTION, TWO_COLUMNS = "Projection", "Two columns"


def render_axis_controls(file: PreparedUpload) -> tuple[int, ...]:
    """Render the axis selectors. Return at most two feature indices, or () for a projection."""
    names, file_id = file.prepared.feature_names[:MAX_COLUMNS], file.upload.id
    if len(names) <= 2:
        return tuple(range(len(names)))
    mode = st.segmented_control(
        "On a plane",
        [PROJECTION, TWO_COLUMNS],
        default=PROJECTION,
        required=True,
        key=f"plane-{file_id}",
        persist_state="session",
    )
    if mode == PROJECTION:
        return ()
    selected_names = (
        st.selectbox(
            axis, names, default_index, sanitise_text, f"{axis}-{file_id}", persist_state="session"
        )
        for default_index, axis in enumerate(("Across", "Up"))
    )
    return tuple(map(names.index, selected_names))


def render_file_plot(file: PreparedUpload, axes: Sequence[int]) -> UserDataset | None:
    """Render the plot on `axes`, and return the data set as `project_file` does."""
    payload, dataset = get_or_compute(
        "plane",
        (file, axes),
        partial(project_file, file.upload.name, file.prepared, axes),
        "Placing the rows …",
    )
    player_component.render_player(payload, "player:file")
    return dataset


def project_file(
    file_name: str, prepared: Prepared, axes: Sequence[int] = ()
) -> tuple[bytes, UserDataset | None]:
    """Return a serialised scatter plot of the rows, and a data set of the labelled ones.

    The data set is None if there are fewer than two classes.

    Args:
        file_name: The name of the data set.
        prepared: The file's features and labels.
        axes: The feature indices to plot, or () for the first two principal components.
    """
    X, names = prepared.X, [sanitise_text(prepared.feature_names[axis], 60) for axis in axes]
    xy = project_to_plane(X[:, list(axes)] if axes else X)
    named_axes = zip(("Across", "Up"), names, strict=False)
    note = " ".join(f"{axis_label}: {name} (scaled)." for axis_label, name in named_axes)
    note = note or f"{X.shape[1]:,} features projected to a plane (PCA)."
    labels = pd.Categorical(prepared.labels)
    codes, classes = np.asarray(labels.codes), list(labels.categories)

    sampled_rows, labelled_rows = scatter_plots.sample_indices(len(xy)), np.flatnonzero(codes >= 0)
    layers = scatter_plots.build_class_layers(
        xy[sampled_rows],
        codes[sampled_rows],
        classes,
        partial(theme.build_labelled_style, radius=3),
    )
    legend_entries = scatter_plots.build_class_legend(classes)
    if len(labelled_rows) < len(xy):
        legend_entries.append(("unlabelled", scatter_plots.UNLABELLED_STYLE))
    payload = scatter_plots.build_payload(
        "Your file",
        Grid.from_points(xy[sampled_rows]).extent,
        layers,
        table_html.escape_text(note + scatter_plots.format_sample_note(len(xy))),
        legend=legend_entries,
    )
    if len(classes) < 2:
        return payload, None
    labelled_X = X if len(labelled_rows) == len(xy) else X[labelled_rows]
    unscale_pixels = prepared.preparation.unscale_numbers if prepared.preparation.is_image else None
    return payload, UserDataset(
        sanitise_text(file_name, 60),
        labelled_X,
        np.asarray(labels[labelled_rows]),
        xy[labelled_rows],
        note,
        not axes,
        unscale_pixels,
        prepared.settings.kinds,
    )
