"""The Hinted SVM demo: uncertainty sampling beside ALHS."""

from dataclasses import replace
from functools import cache, partial
from typing import cast

import numpy as np

from dtrust_core import ALHS, Run
from dtrust_core.array_types import Floats
from dtrust_core.simulation import Step
from dtrust_core.strategies.alhs import MAX_HINTS, HintedCriterion
from dtrust_core.strategies.uncertainty import compute_un_pair
from dtrust_core.view import View
from dtrust_ui.animation.model import (
    Animation,
    Chart,
    HeatmapLayer,
    LineLayer,
    Panel,
    ScatterLayer,
    Style,
    format_number,
)
from dtrust_ui.demos.common import caption_text, layer_builder, runs, scripts, side_by_side
from dtrust_ui.demos.common.base import BuildOptions, Demo, DemoResult
from dtrust_ui.demos.common.layer_builder import FieldFunction, LayerBuilder
from dtrust_ui.demos.common.site_grids import SiteGrid
from dtrust_ui.demos.common.user_dataset import UserDataset
from dtrust_ui.demos.hinted_svm.far_cluster import MovedScene, move_cluster
from dtrust_ui.demos.hinted_svm.settings import (
    LINEAR_PRESET,
    HintedSvmSettings,
    build_strategy,
    declare_controls,
)

QUERY_BOUNDARY_STYLE = Style(stroke="accent", width=3.2)
TUBE_STYLE = Style(stroke="accent", width=1.2, dashed=True)
ACTIVE_HINT_STYLE = Style("diamond", stroke="accent", width=1, radius=3, opacity=0.8)
HINT_DUAL_STYLE = Style("diamond", fill="accent", radius=3, opacity=0.75)
DROPPED_HINT_STYLE = Style("x", stroke="muted", width=1, radius=2.2, opacity=0.7)
HINT_DUAL_ENTRY = ("hint (fill: its pull)", replace(HINT_DUAL_STYLE, radius=4))
HINT_LEGEND = [
    ("query boundary", QUERY_BOUNDARY_STYLE),
    HINT_DUAL_ENTRY,
    ("dropped hint", replace(DROPPED_HINT_STYLE, radius=3)),
]
SITE_C_HINT_VALUES = (0.0, 0.0001, 0.001, 0.01, 0.1, 1.0, 10.0)


def build_result(
    settings: HintedSvmSettings, user_data: UserDataset | None, options: BuildOptions
) -> DemoResult:
    scene = MovedScene(runs.load_dataset(settings, user_data))
    if settings.far_x is not None:
        scene = move_cluster(scene.dataset, settings.far_x, settings.far_y)
    dataset, alhs = scene.dataset, build_strategy(settings)
    simulate = partial(
        runs.run_strategy, dataset, settings=settings, options=options, user_data=user_data
    )
    create_builder = partial(
        LayerBuilder, dataset, options=options, hides_true_classes=settings.learner, grid=scene.grid
    )

    def build_baseline() -> tuple[Run, Panel]:
        builder = create_builder(simulate("margin"))
        heatmap = _build_gap_heatmap(builder, layer_builder.compute_decision_values, "decision")
        return builder.run, builder.build_panel("Uncertainty sampling", heatmap)

    # Cached, because no setting of the hints affects it.
    key = dataset, runs.build_run_arguments(dataset, settings, options), options, settings.learner
    baseline_run, baseline_panel = runs.get_caches(settings, user_data).get_or_build(
        "baseline panels", key, build_baseline, max_entries=3
    )
    baseline, hinted = create_builder(baseline_run), create_builder(simulate(alhs))
    builders, titles = {"left": baseline, "right": hinted}, {"left": "Uncertainty", "right": "ALHS"}
    criteria = [cast(HintedCriterion, step.criterion) for step in hinted.steps]
    hint_counts = [int(criterion.is_active.sum()) for criterion in criteria]
    compute_cached = cache(HintedCriterion.compute_query_decision)  # for the heatmap and the lines

    def compute_query_decision(step: Step, view: View) -> Floats:
        return compute_cached(step.criterion, view)

    panels = [
        baseline_panel,
        hinted.build_panel(
            "ALHS: with hints",
            _build_gap_heatmap(hinted, compute_query_decision, "query"),
            *_build_hint_layers(hinted, criteria, alhs.c_hint),
            lines=_build_query_lines(hinted, compute_query_decision, hint_counts, alhs.epsilon),
        ),
    ]
    panels = [
        replace(panel, key=side, handles=scene.handles)
        for side, panel in zip(builders, panels, strict=True)
    ]
    has_hints = np.array(hint_counts) > 0
    charts = [
        replace(chart, bands=layer_builder.find_bands(hinted.query_counts, has_hints))
        for chart in (
            replace(side_by_side.build_side_by_side_charts(builders, titles)[0], x_title=""),
            Chart(
                "Live hints (shaded while there are any)",
                [layer_builder.build_strategy_series("ALHS", hinted.query_counts, hint_counts)],
                "queries",
                key="live_hints",
            ),
        )
    ]
    panel_captions = [
        [
            f"<b>Uncertainty sampling</b>{_format_baseline_caption(baseline, step)}"
            for step in baseline.steps
        ],
        [
            f"<b>ALHS</b>{_format_alhs_caption(hinted, step, criterion, alhs)}"
            + caption_text.format_note(dataset.note)
            for step, criterion in zip(hinted.steps, criteria, strict=True)
        ],
    ]
    drops_all_hints = hint_counts[0] and 0 in hint_counts
    animation = Animation(
        panels,
        ["<br>".join(lines) for lines in zip(*panel_captions, strict=True)],
        hinted.format_step_labels(),
        charts,
        hinted.build_legend([]) + ([HINT_DUAL_ENTRY] if hinted.is_projected else HINT_LEGEND),
        bookmarks={"Jump to no hints": hint_counts.index(0)} if drops_all_hints else {},
        substep_captions=side_by_side.build_side_by_side_captions(builders, titles),
        bands=layer_builder.find_bands(range(len(hint_counts)), has_hints),
    )
    result = side_by_side.build_side_by_side_result(
        side_by_side.add_thumbnail_rows(animation, builders, titles),
        builders,
        scripts.format_run_script(
            settings, runs.build_svm(settings, dataset), ["margin", alhs], scene.code
        ),
    )
    # These keys are public: they are the CSV headings and the lessons' metric names.
    columns = {"live_hints": hint_counts, "C_l": [criterion.c_label for criterion in criteria]}
    return replace(
        result,
        table={**result.table, **columns},
        metrics={**result.metrics, **columns},
        panel_captions=panel_captions,
    )


def _build_gap_heatmap(
    builder: LayerBuilder, compute_decision: FieldFunction, boundary_name: str
) -> HeatmapLayer:
    return builder.build_heatmap(
        f"gap at the {boundary_name} boundary",
        lambda step, view: compute_un_pair(compute_decision(step, view)),
        "low",
        "small gap = favoured",
    )


def _build_query_lines(
    builder: LayerBuilder, compute_decision: FieldFunction, hint_counts: list[int], epsilon: float
) -> list[LineLayer]:
    """Return the ε tube, at steps with active hints, and the query boundary."""
    if builder.is_projected:
        return []
    grid, decisions = builder.grid, [*builder.evaluate_field(compute_decision)]
    tubes = [
        # With two classes, the second row is the negative of the first.
        np.vstack(grid.compute_contours(rows if len(rows) > 2 else rows[:1], [-epsilon, epsilon]))
        if hint_count
        else np.empty((0, 2))
        for rows, hint_count in zip(decisions, hint_counts, strict=True)
    ]
    return [
        LineLayer.from_steps(tubes, TUBE_STYLE, "tube"),
        grid.build_boundary_layer(decisions, QUERY_BOUNDARY_STYLE, "query_boundary"),
    ]


def _build_hint_layers(
    builder: LayerBuilder, criteria: list[HintedCriterion], c_hint: float
) -> list[ScatterLayer]:
    xy = builder.xy[builder.run.pool[criteria[0].hints.pool_indices]]
    is_active = np.array([criterion.is_active for criterion in criteria])
    duals = np.array([np.abs(criterion.hint_weights).max(axis=0) for criterion in criteria])
    sizes = np.sqrt(duals / (c_hint or 1))
    if builder.is_projected:  # larger or more markers would hide the points' colours
        return [ScatterLayer.from_points(xy, HINT_DUAL_STYLE, sizes / 2, key="hint_duals")]
    return [
        ScatterLayer.from_points(
            xy, DROPPED_HINT_STYLE, ~is_active, "dropped hint", key="dropped_hints"
        ),
        ScatterLayer.from_points(xy, HINT_DUAL_STYLE, sizes, key="hint_duals"),
        ScatterLayer.from_points(
            xy, ACTIVE_HINT_STYLE, is_active, "live hint", {"dual": duals}, key="hints"
        ),
    ]


def _format_baseline_caption(builder: LayerBuilder, step: Step) -> str:
    if not len(step.picks):
        return f": {caption_text.format_run_summary(builder)}"
    return (
        f" asks for {caption_text.format_marked_point(step)}, where its SVM is least sure."
        + caption_text.format_answer_in_advance(builder, step)
    )


def _format_alhs_caption(
    builder: LayerBuilder, step: Step, criterion: HintedCriterion, alhs: ALHS
) -> str:
    if not len(step.picks):
        return f": {caption_text.format_run_summary(builder)}"
    point = caption_text.format_marked_point(step)
    answer = caption_text.format_answer_in_advance(builder, step)
    if not criterion.is_active.any():
        return f" has no hints now, and asks for {point}, where its own SVM is least sure.{answer}"
    at_bound_count = int((np.abs(criterion.hint_weights).max(axis=0) >= alhs.c_hint).sum())
    cap = f" Hints are capped at {MAX_HINTS:,}." if len(criterion.is_active) == MAX_HINTS else ""
    hints = caption_text.format_count(int(criterion.is_active.sum()), "hint")
    detail = caption_text.format_detail(
        f"<br>Pulling at full strength: {at_bound_count} of {hints}.{cap} A label's error costs "
        f"C<sub>l</sub> = <b>{format_number(criterion.c_label)}</b>, which is max({hints} / "
        f"{caption_text.format_count(len(step.model.rows), 'label')}, 1) × "
        f"C<sub>h</sub>{', and at least C' if alhs.floor_at_c else ''}; a hint's costs "
        f"C<sub>h</sub> = <b>{alhs.c_hint:g}</b>."
    )
    return f" asks for {point}, where a second SVM, pulled by hints, is least sure.{answer}{detail}"


HINTED_SVM = Demo(
    declare_controls,
    HintedSvmSettings,
    build_result,
    detail_keys=("drop_radius", "C", "kernel", "learner", "live_hints"),
    site_grids=(
        SiteGrid(
            "A far cluster",
            {
                "c_hint": SITE_C_HINT_VALUES,
                "epsilon": (0.0, 0.1, 0.5),
                "hint_share": (0.1, 0.5, 1.0),
                "stop_after": (5, 15, 30),
            },
        ),
        SiteGrid(
            "Decoys, where hints hurt",
            {"c_hint": SITE_C_HINT_VALUES, "stop_after": (5, 15, 30)},
            {"data": "decoys", **LINEAR_PRESET},
        ),
    ),
)
