"""The D-TRUST demo: one run, step by step."""

from dataclasses import replace
from functools import partial

import numpy as np

from dtrust_ui.animation import theme
from dtrust_ui.animation.model import Animation, HandleDrag, PointerGesture, ScatterLayer
from dtrust_ui.controls.declarations import ControlValues
from dtrust_ui.controls.url import parse_index
from dtrust_ui.demos.common import caption_text, runs, scripts, support_vectors
from dtrust_ui.demos.common.base import BuildOptions, Demo, DemoResult
from dtrust_ui.demos.common.layer_builder import LayerBuilder, find_bands
from dtrust_ui.demos.common.projected_dataset import get_coordinates
from dtrust_ui.demos.common.site_grids import SiteGrid
from dtrust_ui.demos.common.thumbnails import ThumbnailCollector
from dtrust_ui.demos.common.user_dataset import UserDataset
from dtrust_ui.demos.dtrust import captions, charts, layers, stalls
from dtrust_ui.demos.dtrust.criteria import get_criterion, is_ranking
from dtrust_ui.demos.dtrust.probe import Probe
from dtrust_ui.demos.dtrust.settings import (
    REPAIRS,
    DTrustSettings,
    build_strategy,
    declare_controls,
)

LABELLED_LEGEND = [
    ("discovered", theme.build_neutral_style(theme.build_hollow_style(0))),
    ("ranked", theme.build_neutral_style(theme.build_labelled_style(0))),
]
REPAIR_SWITCHES = dict.fromkeys(REPAIRS, (False, True))


def build_result(
    settings: DTrustSettings, user_data: UserDataset | None, options: BuildOptions
) -> DemoResult:
    dataset, strategy = runs.load_dataset(settings, user_data), build_strategy(settings)
    run = runs.run_strategy(dataset, strategy, settings, options, user_data)
    builder = LayerBuilder(dataset, run, options, settings.learner)
    criteria = [get_criterion(step) for step in builder.steps]
    ranking_mask = np.array([criterion.is_ranking for criterion in criteria])
    get_baseline = partial(
        runs.get_baseline_accuracy, settings=settings, user_data=user_data, options=options
    )
    baseline_names = ("margin", "random") if options.include_details else ()
    baseline_accuracy = {name: get_baseline(name) for name in baseline_names}
    stall_notes = stalls.format_stall_notes(builder, partial(get_baseline, "margin"))
    query_probe, pool_index = Probe(builder), parse_index(settings.probe, len(dataset.pool))
    probe = query_probe if pool_index is None else Probe(builder, pool_index)

    scatters, handle, panels = _build_scatters(builder, probe, settings), probe.build_handle(), []
    for side, key, m in (
        ("left", settings.left, settings.left_class),
        ("right", settings.right, settings.right_class),
    ):
        panel = layers.build_panel(builder, layers.LAYERS[key], m, scatters)
        panel = replace(panel, key=side, handles=[handle] if panel.heatmap else [])
        has_inset = settings.lens and layers.LAYERS[key].allows_inset and not builder.is_projected
        panels.append(support_vectors.add_inset(panel, builder) if has_inset else panel)
    chart_option, threshold_chart = (
        charts.CHARTS[settings.chart],
        charts.build_threshold_chart(builder),
    )
    selected_charts, chart_metrics = (
        chart_option.build(
            charts.ChartInputs(
                builder, strategy, settings, user_data, baseline_accuracy, threshold_chart
            )
        )
        if options.include_details and (options.step is None or not chart_option.needs_all_steps)
        else ([], {})
    )
    bands, thumbnails = find_bands(builder.query_counts, ranking_mask), ThumbnailCollector(dataset)
    has_transition = ranking_mask.any() and not ranking_mask.all()
    ringed_class = (
        None if isinstance(settings.support, str) else dataset.class_names[settings.support]
    )
    animation = Animation(
        panels,
        captions.format_captions(query_probe, stall_notes, settings.C),
        builder.format_step_labels(),
        [replace(chart, bands=bands) if chart.follows_step else chart for chart in selected_charts],
        [
            *builder.build_legend(LABELLED_LEGEND),
            *probe.build_legend(),
            *(support_vectors.build_legend(ringed_class) if settings.support != "none" else []),
        ],
        bookmarks={"Jump to transition": int(ranking_mask.argmax())} if has_transition else {},
        pointer_mode="click",
        substep_captions=caption_text.build_substep_captions({"": builder}),
        bands=find_bands(range(len(ranking_mask)), ranking_mask),
        cards=probe.format_cards(query_probe, thumbnails),
        strip_plot=support_vectors.build_dual_strip_plot(builder, settings.C, threshold_chart)
        if options.include_details
        else None,
        bar_chart=probe.build_bar_chart(),
        thumbnail_rows=[
            *thumbnails.build_rows(
                "Discovered", builder, includes_step=lambda step: not is_ranking(step)
            ),
            *thumbnails.build_rows("Ranked", builder, includes_step=is_ranking),
        ],
        images=thumbnails.get_images(),
    )

    # These keys are public: they are the CSV headings and the lessons' metric names.
    columns = {
        "mean_dual": [criterion.mean_dual for criterion in criteria],
        "threshold": [criterion.threshold for criterion in criteria],
        "lam": [criterion.lam for criterion in criteria],
        "gamma": [criterion.gamma for criterion in criteria],
    }
    table = {
        **builder.build_table(),
        "phase": np.where(ranking_mask, "rank", "discover").tolist(),
        **columns,
    }
    metrics = {
        **builder.compute_metrics(),
        **columns,
        **{f"{name}_accuracy": 100 * accuracy for name, accuracy in baseline_accuracy.items()},
        **chart_metrics,
        "strongest_evidence": probe.collect_values(lambda point: sorted(point.evidence)[-1]),
        "second_evidence": probe.collect_values(lambda point: sorted(point.evidence)[-2]),
        "discovery_score": probe.collect_values(lambda point: point.discovery_score),
        "rank_score": probe.collect_values(lambda point: point.rank_score),
        "stalled": [int(bool(note)) for note in stall_notes],
        "ranking_steps": np.cumsum(ranking_mask).tolist(),
        "transition": [ranking_mask.argmax() if ranking_mask.any() else np.inf],
    }
    script = scripts.format_run_script(settings, runs.build_svm(settings, dataset), [strategy])
    return DemoResult(animation, table, metrics, script, query_counts=builder.query_counts.tolist())


def _build_scatters(
    builder: LayerBuilder, probe: Probe, settings: DTrustSettings
) -> list[ScatterLayer]:
    """Return the point layers that both panels share, from back to front."""
    duals = builder.compute_duals()
    duals = duals.max(axis=1) if isinstance(settings.support, str) else duals[:, settings.support]
    # Per labelled point: -1 if initial, 0 if queried by discovery, 1 if queried by ranking.
    phases = np.array(
        [-1] * len(builder.run.initial)
        + [is_ranking(step) for step in builder.run.steps[:-1] for _ in step.picks]
    )
    build_labelled_layers = partial(builder.build_labelled_layers, duals=duals)
    return [
        *builder.build_pool_layers(),
        *support_vectors.build_ring_layers(
            builder.xy[builder.labelled_indices], duals * (settings.support != "none"), settings.C
        ),
        *probe.build_layers(),
        *build_labelled_layers(
            lambda m: theme.build_labelled_style(m, 3.8), phases == 1, "asked while ranking"
        ),
        *build_labelled_layers(theme.build_hollow_style, phases == 0, "asked while discovering"),
        *build_labelled_layers(theme.build_initial_label_style, phases == -1, "a first label"),
        *builder.build_query_layers(),
    ]


def handle_click(
    settings: DTrustSettings, user_data: UserDataset | None, gesture: PointerGesture
) -> ControlValues:
    """Probe the clicked pool point, or the next query if no point is near."""
    dataset = runs.load_dataset(settings, user_data)
    pool_index = gesture.find_nearest_index(get_coordinates(dataset)[dataset.pool], tolerance=0.04)
    return {"probe": "" if pool_index is None else str(pool_index)}


def handle_drag(
    settings: DTrustSettings, user_data: UserDataset | None, drag: HandleDrag
) -> ControlValues:
    """Probe the pool point that is nearest to the pointer."""
    dataset = runs.load_dataset(settings, user_data)
    offsets = get_coordinates(dataset)[dataset.pool] - [drag.x, drag.y]
    return {"probe": str(np.linalg.norm(offsets, axis=1).argmin())}


DTRUST = Demo(
    declare_controls,
    DTrustSettings,
    build_result,
    on_gesture=handle_click,
    on_drag=handle_drag,
    pinned_defaults={"left": "active"},
    detail_keys=(
        *("length_scale", "phases", "chart", *REPAIRS, "learner"),
        *("strip", "mean_dual", "accuracy", "duals", "weights"),
    ),
    site_grids=(
        SiteGrid(
            "Rare clusters (Figure 1)",
            {
                "C": (0.5, 10.0, 100.0),
                "eta": (1.2, 1.5, 2.5),
                "lambda": (0.0, 2.0, 4.0),
                "gamma": (0.0, 2.0, 5.0),
            },
        ),
        SiteGrid("Rare clusters, with our repairs", REPAIR_SWITCHES),
        SiteGrid(
            "Both phases pay",
            {"eta": (1.2, 1.5, 2.5), "phases": ("both", "discover", "rank")},
            {"data": "both-phases"},
        ),
        SiteGrid("Outliers mislead discovery", REPAIR_SWITCHES, {"data": "outliers"}),
        SiteGrid("Digits", {"eta": (1.1, 1.2, 1.5), **REPAIR_SWITCHES}, {"data": "digits"}),
    ),
)
