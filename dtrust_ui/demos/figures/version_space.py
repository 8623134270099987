"""A separable pool beside the space of lines x₁·cos θ + x₂·sin θ + b = 0, which labels cut."""

from functools import lru_cache

import numpy as np

from dtrust_core import SVM, Run, simulate
from dtrust_core.array_types import ClassCodes, Floats
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Axis, Layer, Style
from dtrust_ui.controls.declarations import Slider
from dtrust_ui.demos.common import shared_controls
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.figures import run_map

QUERY_COUNT, POOL_SIZE, REACH = 5, 60, 3.0
INITIAL_XY = np.array([(-2.5, 0.0), (2.5, 0.0)])  # of classes A and B, so 90° < θ < 270°
ANGLES = np.linspace(90, 270, 181)  # θ, in degrees
NORMALS = np.array([np.cos(np.radians(ANGLES)), np.sin(np.radians(ANGLES))])
CONTROLS = (
    Slider("angle", "the line's angle", 160, 90, 270, 1, symbol="θ", has_widget=False),
    Slider("offset", "the line's offset", 1.0, -3.0, 3.0, 0.02, symbol="b", has_widget=False),
    Slider("x", "the candidate's x₁", 1.5, -REACH, REACH, 0.02, has_widget=False),
    Slider("y", "the candidate's x₂", 1.0, -REACH, REACH, 0.02, has_widget=False),
    shared_controls.SEED,
)


@lru_cache(maxsize=32)
def get_run(seed: int) -> Run:
    """Return margin sampling with a hard margin, on a pool that one random line labels."""
    rng = np.random.default_rng(seed)
    X = np.vstack([INITIAL_XY, rng.uniform(-REACH, REACH, (POOL_SIZE, 2))])
    codes = X @ NORMALS[:, rng.integers(55, 125)] + rng.uniform(-1, 1) < 0
    svm = SVM(C=1e5, kernel="linear", tol=1e-6)
    return simulate(X, codes.astype(int), "margin", svm, [0, 1], [], QUERY_COUNT)


def compute_offset_limits(xy: Floats, codes: ClassCodes) -> tuple[Floats, Floats]:
    """Return the least and the greatest b that fit the labelled points, for each of `ANGLES`."""
    cuts = -xy @ NORMALS
    low = cuts[codes == 0].max(axis=0)
    return low, np.maximum(low, cuts[codes == 1].min(axis=0))


def compute_smaller_share(xy: Floats, low: Floats, high: Floats) -> Floats:
    """Return the smaller of the two parts into which each point's label cuts the version space."""
    share = ((-xy @ NORMALS).clip(low, high) - low).sum(axis=-1) / (high - low).sum()
    return np.minimum(share, 1 - share)


def _build_lines(key: str, angles: Floats, offsets: Floats, colour: str) -> Layer:
    """Draw one line per step on the map. `angles` are in degrees."""
    cos, sin = (function(np.radians(angles))[:, None, None] for function in (np.cos, np.sin))
    along, b = np.array([-9, 9]), offsets[:, None, None]
    return layers.build_curves(key, -b * cos - along * sin, -b * sin + along * cos, colour)


def build_figure(angle: int, offset: float, x: float, y: float, seed: int) -> DemoResult:
    run = get_run(seed)
    X, codes = np.asarray(run.data.X), run.data.y
    order, counts = np.append(run.initial, run.queries), 2 + np.arange(QUERY_COUNT)
    low, high = np.stack([compute_offset_limits(X[order[:n]], codes[order[:n]]) for n in counts], 1)
    models, queries = [step.model for step in run.steps[:-1]], X[run.queries]
    w = np.array([model.weights[0] @ X[model.rows] for model in models])
    origin = run.view(np.zeros((1, 2)))
    b = np.array([origin.decision(model)[0, 0] for model in models]) / np.linalg.norm(w, axis=1)
    svm_angles = np.degrees(np.arctan2(w[:, 1], w[:, 0])) % 360
    query_shares, candidate_shares, *pool_shares = np.array(
        [
            compute_smaller_share(np.vstack([query, (x, y), X]), *limits)
            for query, *limits in zip(queries, low, high, strict=True)
        ]
    ).T

    is_labelled = np.arange(len(order)) < counts[:, None]  # (steps, labels)
    map_marks = [
        layers.build_points("pool", X, Style("circle", "muted", radius=3, opacity=0.5)),
        _build_lines("svm", svm_angles, b, "ink"),
        _build_lines("line", np.array([angle]), np.array([offset]), "class3"),
        *run_map.build_labelled_layers(run, run.steps[:-1], 7),
        layers.build_points("query", queries[:, None], theme.NEXT_QUERY),
        layers.build_points("candidate", [x, y], Style("circle", "accent", "paper", radius=7)),
        layers.build_handle("candidate", [x, y], "a point to label", "x", "y"),
    ]
    cuts = np.where(is_labelled[..., None], -X[order] @ NORMALS, np.nan)  # (steps, labels, angles)
    space_marks = [
        layers.build_areas("space", ANGLES, high[:, None], "gold", low[:, None], 0.45),
        layers.build_curves("query", ANGLES, (-queries @ NORMALS)[:, None], "accent", dashed=True),
        layers.build_curves(
            "candidate", ANGLES, -np.array([x, y]) @ NORMALS, "accent", dashed=True
        ),
        layers.build_points(
            "svm", np.column_stack([svm_angles, b])[:, None], Style("star", "ink", radius=7)
        ),
        layers.build_points("line", [angle, offset], Style("circle", "class3", "paper", radius=7)),
        layers.build_handle("line", [angle, offset], "one line", "angle", "offset"),
    ]
    for code in (0, 1):
        colour, class_cuts = theme.get_class_colour(code), cuts[:, codes[order] == code]
        space_marks.append(layers.build_curves("labelled", ANGLES, class_cuts, colour, 1.5))
    axes = Axis("angle θ", ticks=[(n, f"{n}°") for n in (90, 180, 270)]), Axis("offset b")
    return build_figure_result(
        [
            layers.build_panel("map", (-3.3, 3.3, -3.3, 3.3), map_marks),
            layers.build_panel("space", (90, 270, -3.2, 3.2), space_marks, axes),
        ],
        [f"The next query cuts the version space {s:.0%} to {1 - s:.0%}." for s in query_shares],
        [f"{count} labels" for count in counts],
        query_share=np.round(100 * query_shares),
        candidate_share=np.round(100 * candidate_shares),
        best_share=np.round(100 * np.max(pool_shares, axis=0)),
        mean_query_share=np.round(100 * query_shares.mean()),
        mean_pool_share=np.round(100 * np.mean(pool_shares)),
    )


FIGURE = declare_figure(
    "Version space", "Each label cuts away some of the possible lines.", CONTROLS, build_figure
)
