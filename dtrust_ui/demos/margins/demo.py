"""The Margins demo: margins and support vectors over a sweep of C."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from dtrust_core import SVM
from dtrust_core.array_types import Floats
from dtrust_core.margins import BinaryProblem, Sweep
from dtrust_core.simulation import Dataset
from dtrust_ui.animation.model import Animation, Chart, HandleDrag, Panel, PointerGesture, Series
from dtrust_ui.controls import url_values
from dtrust_ui.controls.declarations import USER_DATA, Choice, Control, ControlValues, HiddenControl
from dtrust_ui.demos.common import legend, runs, shared_controls
from dtrust_ui.demos.common.base import BuildOptions, Demo, DemoResult
from dtrust_ui.demos.common.caption_text import format_note
from dtrust_ui.demos.common.grid import Grid
from dtrust_ui.demos.common.settings import DataSettings
from dtrust_ui.demos.common.site_grids import SiteGrid
from dtrust_ui.demos.common.user_dataset import UserDataset
from dtrust_ui.demos.margins.captions import format_caption, format_edit_effect
from dtrust_ui.demos.margins.edits import (
    EditedPoints,
    append_edit,
    apply_edits,
    parse_edits,
    parse_moved_id,
)
from dtrust_ui.demos.margins.panel import (
    build_margin_legend,
    build_point_layers,
    build_problem_panel,
)

COSTS = shared_controls.C_VALUES
MAX_POINTS = 600
MAX_PANELS = 6
SITE_LENGTH_SCALES = {"length_scale": (0.3, 0.5, 0.8, 1.2, 2.0, 3.0, 5.0)}

type Costs = tuple[float, ...]  # values of C


@dataclass(frozen=True, kw_only=True)
class MarginsSettings(DataSettings):
    kernel: Literal["rbf", "linear"]
    length_scale: float
    fit_intercept: bool
    add: int  # the class code of the points that a click adds
    problem: Literal["each"] | int = "each"  # the class code whose one-vs-rest problem is shown
    edits: str  # in the syntax of `edits.py`


def declare_controls(
    values: ControlValues, user_data: UserDataset | None = None
) -> Iterator[Control]:
    yield from shared_controls.declare_data_controls(
        values, user_data, "blobs", gesture_key="edits"
    )
    yield shared_controls.KERNEL
    yield replace(shared_controls.LENGTH_SCALE, default=2.0)
    yield shared_controls.FIT_INTERCEPT
    classes = runs.build_class_choice(values, user_data)
    yield replace(
        classes,
        key="add",
        description="A click adds a point of",
        help="A click on a point removes it.",
        is_view=True,
    )
    if len(classes.options) > 2:
        shows_all = len(classes.options) <= MAX_PANELS
        yield Choice(
            "problem",
            "One class against the rest",
            "each" if len(classes.options) <= 4 else 0,  # more panels would not fit in a row
            {
                "each": "Each" if shows_all else f"The first {MAX_PANELS}",
                **classes.options,
            },
            url_values={
                **(url_values.ALL_PROBLEMS if shows_all else url_values.FIRST_PROBLEMS),
                **classes.url_values,
            },
            is_view=True,
        )
    yield HiddenControl("edits", "Edits", "")


def _select_training_points(data: Dataset, edits: list[str]) -> EditedPoints:
    """Apply `edits` to a fixed random sample of at most `MAX_POINTS` pool points."""
    indices = np.sort(np.random.default_rng(0).permutation(data.pool)[:MAX_POINTS])
    return apply_edits(data.X[indices], data.y[indices], len(data.class_names), edits)


def _build_svm(settings: MarginsSettings) -> SVM:
    return SVM(
        kernel=settings.kernel,
        length_scale=settings.length_scale,
        fit_intercept=settings.fit_intercept,
    )


def _fit_sweep(points: EditedPoints, settings: MarginsSettings, costs: Costs) -> Sweep | None:
    """Fit an SVM per C, with one problem per class that has points. None below two classes."""
    classes, codes = np.unique(points.y, return_inverse=True)
    return Sweep(points.xy, codes, _build_svm(settings), costs) if len(classes) > 1 else None


def build_result(
    settings: MarginsSettings, user_data: UserDataset | None, options: BuildOptions
) -> DemoResult:
    """Build one step per entry of `COSTS`. The CSV has the column "C" and one per metric."""
    costs = COSTS if options.step is None else COSTS[: options.step + 1][-1:]
    data, edits = runs.load_plane_dataset(settings, user_data), parse_edits(settings.edits)
    grid, points = Grid.from_points(data.X), _select_training_points(data, edits)
    if (sweep := _fit_sweep(points, settings, costs)) is None:
        scatters = build_point_layers(data.class_names, points, {})
        animation = Animation(
            [Panel("No SVM", grid.extent, scatters=scatters, key="map")],
            ["<b>An SVM needs points of two classes.</b> Click to add one, or undo."],
            legend=legend.build_class_entries(data.class_names),
            pointer_mode="click",
        )
        return DemoResult(animation, {}, {})

    classes = np.unique(points.y)  # the class code of each problem
    problem_indices = _select_problem_indices(classes, settings.problem)
    problems_by_panel = [
        [problems[index] for problems in sweep.problems] for index in problem_indices
    ]
    fields, is_linear = sweep.compute_decisions(grid.points), settings.kernel == "linear"
    panels = [
        build_problem_panel(grid, data.class_names, points, problems, fields[:, index], is_linear)
        for index, problems in zip(problem_indices, problems_by_panel, strict=True)
    ]
    metrics = _compute_problem_metrics(problems_by_panel) | {
        name: 100 * (classes[sweep.compute_decisions(X).argmax(axis=1)] == y).mean(axis=1)
        for name, X, y in (
            ("training_accuracy", points.xy, points.y),
            ("test_accuracy", data.X[data.test], data.y[data.test]),
        )
    }

    # The effect of the last edit is undefined if there is none, or if it added or removed a class.
    edit_captions, metrics["edit_effect"] = [""] * len(costs), np.full(len(costs), np.nan)
    previous_points = _select_training_points(data, edits[:-1])
    previous_sweep = _fit_sweep(previous_points, settings, costs) if edits else None
    if previous_sweep and np.array_equal(np.unique(previous_points.y), classes):
        change = np.abs(fields - previous_sweep.compute_decisions(grid.points))[:, problem_indices]
        metrics["edit_effect"] = change.max(axis=(1, 2))
        is_removal, moved_id = len(points.ids) < len(previous_points.ids), parse_moved_id(edits[-1])
        duals = _compute_max_duals(
            np.setxor1d(points.ids, previous_points.ids) if moved_id is None else [moved_id],
            *((previous_sweep, previous_points) if is_removal else (sweep, points)),
            problem_indices,
        )
        edit_captions = [*map(format_edit_effect, metrics["edit_effect"], duals, strict=True)]

    class_name = escape(data.class_names[classes[problem_indices[0]]])
    prefix = f"{class_name} against the rest at " if len(classes) > 2 else "At "
    sample_note = (
        f"Trained on a random {MAX_POINTS} points. " if len(data.pool) > MAX_POINTS else ""
    )
    captions = [
        format_caption(prefix, problem, points.xy if is_linear else None)
        + edit_caption
        + format_note(sample_note + data.note)
        for problem, edit_caption in zip(problems_by_panel[0], edit_captions, strict=True)
    ]
    animation = Animation(
        panels,
        captions,
        [f"C = {C:g}" for C in costs],
        _build_charts(costs, metrics, len(problem_indices)),
        build_margin_legend(data.class_names, classes[problem_indices[0]], is_linear),
        pointer_mode="click",
    )
    return DemoResult(animation, {"C": costs, **metrics}, metrics, _format_script(settings, points))


def _select_problem_indices(classes: np.ndarray, choice: Literal["each"] | int) -> list[int]:
    """Return the indices into `classes` of the problems to show. Two classes share one problem."""
    if len(classes) == 2:
        return [0]
    chosen_indices = [index for index, code in enumerate(classes) if code == choice]
    return chosen_indices or list(range(min(len(classes), MAX_PANELS)))


def _compute_problem_metrics(problems_by_panel: list[list[BinaryProblem]]) -> dict[str, Floats]:
    """Return a value per C over the problems shown. The keys are public metric names."""
    duals = np.array([[problem.duals for problem in problems] for problems in problems_by_panel])
    widths = [[problem.width for problem in problems] for problems in problems_by_panel]
    support_counts, first_problems = (duals > 0).sum(axis=(0, 2)), problems_by_panel[0]
    return {
        "support_vectors": support_counts,
        "at_C": (duals == [[problem.C] for problem in first_problems]).sum(axis=(0, 2)),
        "mean_dual": duals.sum(axis=(0, 2)) / support_counts,
        "margin_width": np.mean(widths, axis=0),
        "margin_bound": np.array(
            [sum(problem.compute_margin_bound()) for problem in first_problems]
        ),
    }


def _compute_max_duals(
    ids: ArrayLike, sweep: Sweep, points: EditedPoints, problem_indices: list[int]
) -> Floats:
    """Return, per C, the largest dual of the points `ids` in the problems at `problem_indices`."""
    duals = np.array([model.duals[problem_indices] for model in sweep.models])
    return duals[:, :, np.isin(points.ids, ids)].max(axis=(1, 2), initial=0)


def _build_charts(costs: Costs, metrics: dict[str, Floats], problem_count: int) -> list[Chart]:
    sum_suffix, mean_suffix = (
        (f", in {problem_count} problems", ", mean") if problem_count > 1 else ("", "")
    )
    counts = [
        Series.from_values("all", costs, metrics["support_vectors"], "accent"),
        Series.from_values("at C", costs, metrics["at_C"], "ink", "thin"),
    ]
    accuracies = [
        Series.from_values("test", costs, metrics["test_accuracy"] / 100, "accent"),
        Series.from_values(
            "training", costs, metrics["training_accuracy"] / 100, "muted", "dashed"
        ),
    ]
    width = [Series.from_values("2/‖w‖", costs, metrics["margin_width"], "accent")]
    bound = [Series.from_values("bound", costs, metrics["margin_bound"], "accent")]
    return [
        Chart(f"Support vectors{sum_suffix}", counts, "C", log_x=True, key="support_count"),
        Chart(f"Margin width{mean_suffix}", width, "C", log_x=True, key="margin_width"),
        Chart("Accuracy", accuracies, "C", is_percent=True, log_x=True, key="accuracy"),
        Chart("Margin bound, eq. 17 (lower is better)", bound, "C", log_x=True, key="margin_bound"),
    ]


def _format_script(settings: MarginsSettings, points: EditedPoints) -> str | None:
    """Return a program that repeats the sweep, or None so as not to embed the user's data."""
    if settings.data == USER_DATA:
        return None
    return f'''"""Repeats a sweep of C from D-TRUST Lab."""

import numpy as np

from dtrust_core import SVM
from dtrust_core.margins import Sweep

X = np.array({points.xy.tolist()})
y = np.array({np.unique(points.y, return_inverse=True)[1].tolist()})
svm = {_build_svm(settings)!r}  # the sweep replaces its C
for problems in Sweep(X, y, svm, {COSTS}).problems:
    counts = [int((each.duals > 0).sum()) for each in problems]
    print("C =", problems[0].C, "support vectors:", counts)
'''


def _handle_click(
    settings: MarginsSettings, user_data: UserDataset | None, gesture: PointerGesture
) -> ControlValues:
    """Append an edit that removes the clicked point, or adds one if no point was clicked."""
    edits = parse_edits(settings.edits)
    points = _select_training_points(runs.load_plane_dataset(settings, user_data), edits)
    hit_index, (x, y) = gesture.find_nearest_index(points.xy, 0.018), gesture.path[0]
    edit = f"{x:.2f},{y:.2f},{settings.add}" if hit_index is None else f"-{points.ids[hit_index]}"
    return {"edits": append_edit(edits, edit)}


def _handle_drag(
    settings: MarginsSettings, user_data: UserDataset | None, drag: HandleDrag
) -> ControlValues:
    """Append an edit that moves a point. The handle's point indices are the points' ids."""
    edit = f"{drag.point_index}:{drag.x:z.2f},{drag.y:z.2f}"
    return {"edits": append_edit(parse_edits(settings.edits), edit)}


def _undo_last_edit(settings: MarginsSettings) -> ControlValues:
    edits = parse_edits(settings.edits)
    return {"edits": " ".join(edits[:-1])} if edits else {}


MARGINS = Demo(
    declare_controls,
    MarginsSettings,
    build_result,
    COSTS.index(1),
    _handle_click,
    on_drag=_handle_drag,
    on_undo=_undo_last_edit,
    detail_keys=("margin_width", "margin_bound"),
    site_grids=(
        SiteGrid("Two blobs", {"kernel": ("rbf", "linear"), **SITE_LENGTH_SCALES}),
        SiteGrid("Moons", {"kernel": ("rbf", "linear"), **SITE_LENGTH_SCALES}, {"data": "moons"}),
        SiteGrid("Three classes", SITE_LENGTH_SCALES, {"data": "figure-1"}),
    ),
)
