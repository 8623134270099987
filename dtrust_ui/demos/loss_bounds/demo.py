"""The Loss bounds demo: Theorem 1's bounds on the change of the dual loss from one new point."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from dtrust_core import SVM
from dtrust_core.array_types import Floats, RowIndices
from dtrust_core.bounds import Bounds, OffsetFreeSVM
from dtrust_core.simulation import Dataset
from dtrust_core.validation import InputError
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import (
    Animation,
    Chart,
    Panel,
    PointerGesture,
    ScatterLayer,
    Series,
    format_number,
)
from dtrust_ui.controls import url_values
from dtrust_ui.controls.declarations import Choice, Control, ControlValues, Slider
from dtrust_ui.demos.common import legend, runs, scripts, shared_controls, support_vectors
from dtrust_ui.demos.common.base import BuildOptions, Demo, DemoResult
from dtrust_ui.demos.common.caption_text import format_count, format_detail, format_note
from dtrust_ui.demos.common.grid import Grid
from dtrust_ui.demos.common.heatmaps import build_decision_heatmap, build_score_heatmap
from dtrust_ui.demos.common.settings import DataSettings, SvmSettings
from dtrust_ui.demos.common.shared_controls import MAX_COORDINATE
from dtrust_ui.demos.common.site_grids import SiteGrid
from dtrust_ui.demos.common.user_dataset import UserDataset

MAX_POOL_POINTS = 300
SIGNS = {1: "+1", -1: "−1"}


class Quantity(NamedTuple):
    """One quantity of Theorem 1: its series' label and colour, and how to read it from `Bounds`."""

    label: str
    colour: str
    get_value: Callable[[Bounds], float]


# The keys are public: they are the lessons' metric names and the CSV headings.
QUANTITIES = {
    "printed_lower": Quantity("printed lower", "class3", lambda bounds: bounds.printed_lower),
    "lower": Quantity("lower", "class2", lambda bounds: bounds.lower),
    "change": Quantity("real change", "ink", lambda bounds: bounds.change),
    "upper": Quantity("upper", "accent", lambda bounds: bounds.upper),
}


@dataclass(frozen=True, kw_only=True)
class LossBoundsSettings(SvmSettings):
    t: Literal[1, -1]  # the new point's label
    x: float  # the new point's coordinates
    y: float
    labels: int  # the number of labelled points
    background: Literal["bound", "decision"]


def declare_controls(
    values: ControlValues, user_data: UserDataset | None = None
) -> Iterator[Control]:
    yield from shared_controls.declare_data_controls(values, user_data, "blobs")
    yield Choice(
        "t",
        "Label t of the new point",
        1,
        SIGNS,
        url_values=url_values.SIGNS,
        help="Drag the new point, or click where it should go.",
    )
    yield from (shared_controls.C, replace(shared_controls.LENGTH_SCALE, default=1.0))
    yield Slider("labels", "Points labelled so far", 16, 2, 100, 1)
    backgrounds = {"bound": "Label-free lower bound", "decision": "Decision value y(x)"}
    yield Choice(
        "background",
        "Left background",
        "bound",
        backgrounds,
        url_values=url_values.BACKGROUNDS,
        is_view=True,
        panel_index=0,
    )
    yield shared_controls.KERNEL
    try:
        extent = _build_grid(
            runs.load_plane_dataset(DataSettings.from_values(values), user_data)
        ).extent
    except InputError:  # the controls are still needed, to select another data set
        extent = (-1, 1, -1, 1)
    yield from shared_controls.declare_position_sliders("xy", "the new point", (0.3, 0.8), extent)


def _build_grid(data: Dataset) -> Grid:
    return Grid.from_points(data.X, resolution=96, padding_factor=1.3)


def _split_pool(data: Dataset, labelled_count: int, seed: int) -> tuple[RowIndices, RowIndices]:
    """Return the labelled rows, starting with `data.initial`, and a sample of unlabelled rows."""
    shuffled = np.random.default_rng(seed).permutation(np.setdiff1d(data.pool, data.initial))
    order = np.concatenate([data.initial, shuffled])
    return order[:labelled_count], order[labelled_count:][:MAX_POOL_POINTS]


def build_result(
    settings: LossBoundsSettings, user_data: UserDataset | None, options: BuildOptions
) -> DemoResult:
    """Build a single step: the SVM before and after adding the new point.

    The metrics describe the new point, and the CSV has one row per unlabelled point.
    """
    data = runs.load_plane_dataset(settings, user_data)
    svm = runs.build_svm(settings, data)
    t = np.where(data.y == 0, 1, -1)
    labelled, pool = _split_pool(data, settings.labels, settings.seed)
    xy, new_xy, pool_xy = data.X[labelled], np.array([[settings.x, settings.y]]), data.X[pool]
    grid = _build_grid(data).include_point(new_xy[0])
    before = OffsetFreeSVM(xy, t[labelled], svm)
    after = OffsetFreeSVM(np.vstack([xy, new_xy]), [*t[labelled], settings.t], svm)
    [new_bounds] = before.compute_bounds(new_xy, settings.t)
    pool_bounds = runs.get_caches(settings, user_data).get_or_build(
        "pool_bounds",  # they do not depend on the new point
        (data, svm, settings.labels, settings.seed),
        lambda: before.compute_bounds(pool_xy, t[pool]) if len(pool) else [],
        max_entries=16,
    )

    style_indices = theme.find_style_indices(data.class_names)[:2]  # of t = +1 and t = −1
    shared_layers = [
        ScatterLayer.from_points(new_xy, theme.NEXT_QUERY, key="new_point"),
        *(
            ScatterLayer.from_points(
                pool_xy[t[pool] == sign],
                theme.build_unlabelled_style(style_indices[code]),
                tooltip=f"unlabelled; truly {name}",
                is_background=True,
                key="pool",
            )
            for code, (sign, name) in enumerate(SIGNS.items())
        ),
    ]
    shows_bound = settings.background == "bound"
    panels = [
        _build_panel(
            "Before",
            grid,
            before,
            np.vstack([xy, pool_xy]),
            shared_layers,
            style_indices,
            shows_bound,
        ),
        _build_panel(
            "After adding the point",
            grid,
            after,
            np.vstack([xy, new_xy, pool_xy]),
            shared_layers,
            style_indices,
        ),
    ]
    handles = [layers.build_handle("new_point", new_xy, "the new point", "x", "y")]
    panels = [
        replace(panel, key=key, handles=handles)
        for key, panel in zip(("before", "after"), panels, strict=True)
    ]
    negative_name = data.class_names[1] if len(data.class_names) == 2 else "the rest"
    legend_entries = [
        (f"+1: {data.class_names[0]}", theme.build_labelled_style(style_indices[0], 5)),
        (f"−1: {negative_name}", theme.build_labelled_style(style_indices[1], 5)),
        ("new point", legend.NEXT_QUERY_STYLE),
        *legend.MARGIN,
        *support_vectors.build_legend(),
    ]
    columns = {
        name: np.array([*map(quantity.get_value, pool_bounds)])
        for name, quantity in QUANTITIES.items()
    }
    decision_value = float(before.compute_decision(new_xy)[0])
    metrics: dict[str, list[float]] = {
        **{name: [quantity.get_value(new_bounds)] for name, quantity in QUANTITIES.items()},
        "value": [decision_value],
        "pool_points": [len(pool)],
        "printed_failures": [sum(bounds.printed_lower_fails for bounds in pool_bounds)],
        "failures": [sum(not bounds.hold for bounds in pool_bounds)],
    }
    animation = Animation(
        panels,
        [_format_caption(new_bounds, decision_value, settings.t, metrics) + format_note(data.note)],
        charts=[_build_bar_chart(new_bounds), _build_pool_chart(columns)],
        legend=legend_entries,
        pointer_mode="click",
    )
    return DemoResult(
        animation,
        {"row": pool.tolist(), **columns},
        metrics,
        _format_script(settings, svm, labelled),
        main_panel_index=1,
    )


def _build_panel(
    title: str,
    grid: Grid,
    model: OffsetFreeSVM,
    points: Floats,
    shared_layers: list[ScatterLayer],
    style_indices: list[int],
    shows_bound: bool = False,
) -> Panel:
    """Draw `model` on a heatmap of y(x), or of the label-free lower bound if `shows_bound`.

    `points`, (points, 2), get exact values in their tooltips, and start with the training points.
    """
    field, duals = model.compute_decision(grid.points), np.abs(model.weights)
    xy = points[: len(model.t)]
    if shows_bound:
        title += ": the label-free lower bound"
        values = model.compute_label_free_bound(points)
        heatmap = build_score_heatmap(
            "label-free bound",
            [model.compute_label_free_bound(grid.points)],
            "high",
            "either label must raise the loss most",
        )
    else:
        values = model.compute_decision(points)
        heatmap = build_decision_heatmap("y(x)", [field], *style_indices)
    markers = [
        ScatterLayer.from_points(
            xy[model.t == sign],
            theme.build_labelled_style(style_indices[code]),
            tooltip=f"t = {name}",
            tooltip_values={"aₙ": duals[model.t == sign]},
            key="labelled",
        )
        for code, (sign, name) in enumerate(SIGNS.items())
    ]
    at_C, below_C = support_vectors.build_ring_layers(xy, duals[None], model.svm.C)
    return Panel(
        title,
        grid.extent,
        replace(
            heatmap, points=points.astype(np.float32), point_values=values[None].astype(np.float32)
        ),
        grid.build_margin_layers(field[None]),
        [at_C, *markers, below_C, *shared_layers],
    )


def _is_different(printed: Any, corrected: Any) -> Any:
    """Compare the printed and the corrected lower bound, elementwise, ignoring rounding errors."""
    return ~np.isclose(printed, corrected, rtol=1e-9, atol=0)


def _build_bar_chart(bounds: Bounds) -> Chart:
    """Chart the new point's quantities; the printed bound only if it is finite and differs."""
    shows_printed = np.isfinite(bounds.printed_lower) and _is_different(
        bounds.printed_lower, bounds.lower
    )
    quantities = [
        quantity
        for name, quantity in QUANTITIES.items()
        if shows_printed or name != "printed_lower"
    ]
    bars = [
        Series.from_values(
            f"{label} {format_number(get_value(bounds))}",
            [0, get_value(bounds)],
            [index, index],
            colour,
            "bar",
        )
        for index, (label, colour, get_value) in enumerate(quantities)
    ]
    return Chart(
        "The new point, on one scale",
        bars,
        "rise in the dual loss",
        follows_step=False,
        key="bounds",
    )


def _build_pool_chart(columns: dict[str, Floats]) -> Chart:
    """Plot each bound against the real change. The log axes omit changes of at most 0.001."""
    change, printed = columns["change"], columns["printed_lower"]
    is_plotted = change > 1e-3
    shows_printed = is_plotted & np.isfinite(printed) & _is_different(printed, columns["lower"])
    masks = {"printed_lower": shows_printed} if shows_printed.any() else {}
    series = [
        Series.from_values(
            QUANTITIES[name].label,
            change[mask],
            columns[name][mask],
            QUANTITIES[name].colour,
            "dots",
        )
        for name, mask in (masks | {"lower": is_plotted, "upper": is_plotted}).items()
    ]
    diagonal = np.sort(change[is_plotted])
    return Chart(
        f"Pool points that change it by over 0.001: {is_plotted.sum()}",
        [*series, Series.from_values("equal", diagonal, diagonal, "ink", "thin")],
        "real change",
        log_x=True,
        log_y=True,
        follows_step=False,
        key="pool_bounds",
    )


def _format_caption(
    bounds: Bounds, decision_value: float, t: int, metrics: dict[str, list[float]]
) -> str:
    """Describe the `bounds` of the new point, whose label is `t`, and the failures on the pool."""
    if t * decision_value >= 1:
        effect = "is beyond the margin on its own side, so <b>nothing changes</b>."
    else:
        effect = (
            "raises the dual loss: "
            f"<b>lower {format_number(bounds.lower)} ≤ real change {format_number(bounds.change)} "
            f"≤ upper {format_number(bounds.upper)}</b>."
        )
    caption = (
        f"The new point, with y(x) = {format_number(decision_value)} and t = {SIGNS[t]}, {effect}"
    )
    if _is_different(bounds.printed_lower, bounds.lower):
        is_finite = np.isfinite(bounds.printed_lower)
        printed = format_number(bounds.printed_lower) if is_finite else "infinite, as k(x, x) = 0"
        outcome = "<b>fails here</b>" if bounds.printed_lower_fails else "happens to hold here"
        caption += (
            f"<br>The paper's lower bound forgets that the new dual cannot pass C. "
            f"It is {printed}, and {outcome}."
        )
    if pool_size := int(metrics["pool_points"][0]):
        caption += format_detail(
            f"<br>Of {format_count(pool_size, 'pool point')}, the paper's lower bound fails "
            f"for <b>{metrics['printed_failures'][0]}</b>, and the bounds shown here for "
            f"<b>{metrics['failures'][0]}</b>."
        )
    return caption


def _format_script(settings: LossBoundsSettings, svm: SVM, labelled: RowIndices) -> str | None:
    """Return a program that recomputes the bounds, or None if no code can load the data."""
    dataset_code = scripts.format_dataset_code(settings)
    return (
        dataset_code
        and f'''"""Repeats a check of Theorem 1 from D-TRUST Lab."""

from dtrust_core import SVM, loss_bounds
{dataset_code}
rows = {labelled.tolist()}
t = [1 if label == 0 else -1 for label in data.y[rows]]
svm = {svm!r}
print(loss_bounds(data.X[rows], t, [{settings.x}, {settings.y}], {settings.t}, svm))
'''
    )


def _handle_click(
    settings: LossBoundsSettings, user_data: UserDataset | None, gesture: PointerGesture
) -> ControlValues:
    """Move the new point to the click. Adding 0.0 turns −0.0 into 0.0."""
    x, y = (gesture.path[0].clip(-MAX_COORDINATE, MAX_COORDINATE).round(2) + 0.0).tolist()
    return {"x": x, "y": y}


BOUNDS = Demo(
    declare_controls,
    LossBoundsSettings,
    build_result,
    on_gesture=_handle_click,
    detail_keys=("labels", "background", "kernel", "pool_bounds"),
    site_grids=(
        SiteGrid(
            "Two blobs",
            {
                "t": (1, -1),
                "C": (0.1, 0.3, 1.0, 10.0),
                "length_scale": (0.5, 1.0, 2.0),
                "x": (-2.5, -1.5, -0.5, 0.3, 1.5, 2.5),
                "y": (-3.0, -1.0, 0.0, 0.8, 2.0),
            },
        ),
    ),
)
