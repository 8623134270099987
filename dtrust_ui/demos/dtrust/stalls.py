"""Detects D-TRUST's two failure modes: ranking in one small region, and discovering outliers."""

from collections.abc import Callable

import numpy as np

from dtrust_core.array_types import Floats
from dtrust_ui.demos.common.layer_builder import LayerBuilder
from dtrust_ui.demos.dtrust.criteria import is_ranking, is_repaired

WINDOW_SIZE = 20  # queries
MIN_FRACTION = 2 / 3  # of the queries that must show a failure mode
MIN_ACCURACY_GAIN = 0.01


def format_stall_notes(
    builder: LayerBuilder, get_margin_accuracy: Callable[[], Floats]
) -> list[str]:
    """Return, per step, HTML that names the failure mode and offers the repair, or "".

    A step is stalled if its accuracy gained less than `MIN_ACCURACY_GAIN` in the last
    `WINDOW_SIZE` queries, while margin sampling is ahead by at least as much.

    Args:
        builder: The run.
        get_margin_accuracy: Returns margin sampling's test accuracy in [0, 1], shape (steps,).
            That costs a run, so it is called only if a step would otherwise have a note.
    """
    run, clusters = builder.run, builder.data.clusters
    query_steps = [step for step in run.steps for _ in step.picks]
    ranked = np.array([is_ranking(step) for step in query_steps], bool)
    repaired = np.array([is_repaired(step) for step in query_steps], bool)
    outliers = np.zeros_like(ranked) if clusters is None else clusters[run.queries] < 0
    ranked_unrepaired, discovered_outliers = ranked & ~repaired, ~ranked & ~repaired & outliers

    pool_indices = np.concatenate([step.picks for step in run.steps])
    squared_distances = run.kernel.pool.compute_squared_distances(
        pool_indices, run.kernel.select_points(pool_indices)
    )
    # [i, j]: how many ranked queries up to query j lie within one length scale of query i.
    neighbour_counts = np.cumsum(
        (squared_distances < run.kernel.length_scale**2) & ranked_unrepaired, axis=1
    )
    window_starts = np.searchsorted(run.query_counts, builder.query_counts - WINDOW_SIZE)
    stalled = (builder.query_counts >= WINDOW_SIZE) & (
        builder.accuracy - run.accuracy[window_starts] < MIN_ACCURACY_GAIN
    )

    def format_note(query_count: int) -> str:
        window, mask = (
            slice(query_count - WINDOW_SIZE, query_count),
            ranked_unrepaired[:query_count],
        )
        max_neighbours = neighbour_counts[:query_count, query_count - 1][mask].max(initial=0)
        if mask[window].mean() >= MIN_FRACTION and max_neighbours >= MIN_FRACTION * mask.sum():
            cause = f"{max_neighbours} of {mask.sum()} ranked queries lie within l of one spot"
        elif discovered_outliers[window].mean() >= MIN_FRACTION:
            outlier_count = discovered_outliers[window].sum()
            cause = f"{outlier_count} of the last {WINDOW_SIZE} queries were outliers"
        else:
            return ""
        return (
            f" <b>Stalled:</b> {cause}, and the last {WINDOW_SIZE} gained less than a point. "
            '<button data-sets="repair_discovery repair_ranking" data-to="true">Repair it</button>'
        )

    notes = [
        format_note(query_count) if is_stalled else ""
        for query_count, is_stalled in zip(builder.query_counts, stalled, strict=True)
    ]
    if not any(notes):
        return notes
    is_behind = get_margin_accuracy() - builder.accuracy >= MIN_ACCURACY_GAIN
    return np.where(is_behind, notes, "").tolist()
