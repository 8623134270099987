"""Algorithm 1 of the D-TRUST paper beside its run, with one frame per executed line."""

import re
from dataclasses import replace

import numpy as np

from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Axis, Layer, Style
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.dtrust.criteria import get_criterion
from dtrust_ui.demos.figures import scene_run

QUERY_COUNT = 24
# The indentation level, text and colour of each line.
LINES = (
    (0, "for each query n:", "ink"),
    (1, "set λ and γ from n", "ink"),
    (1, "train the SVMs", "ink"),
    (1, "if mean dual ÷ first ≤ η:", "ink"),
    (2, "x = lowest F_disc with λ, γ", theme.DISCOVERY_COLOUR),
    (1, "else:", "ink"),
    (2, "x = highest F_rank", "accent"),
    (1, "ask for the label of x", "ink"),
)
HTML_LINES = [re.sub(r"_(\w+)", r"<sub>\1</sub>", text) for _, text, _ in LINES]
SCHEDULE, TRAIN, TEST, DISCOVER, RANK, ASK = 1, 2, 3, 4, 6, 7  # indices into LINES
FRAMES_PER_QUERY = 5
WIDTH, GAUGE_Y = 4.4, -9.3  # the panel's x unit is the first mean dual, so that a handle sets η


def _build_listing_layers(line_indices: np.ndarray, ratios: np.ndarray, eta: float) -> list[Layer]:
    """Highlight `line_indices` and draw `ratios` against `eta`. Both have shape (frames,)."""
    y = -line_indices[:, None]
    marks: list[Layer] = [
        layers.build_rectangles("line", (-0.1, WIDTH), (y - 0.48, y + 0.48), Style(fill="bright")),
        layers.build_curves("", [0, WIDTH], GAUGE_Y, "rule", 10),
        layers.build_curves(
            "", ratios.clip(max=WIDTH)[:, None, None] * [0, 1], GAUGE_Y, "muted", 10
        ),
        layers.build_labels("", [0, GAUGE_Y + 0.9], "mean dual ÷ first", "muted"),
        layers.build_points("eta", [eta, GAUGE_Y], Style("circle", "accent", "paper", radius=7)),
        layers.build_labels("eta", [eta, GAUGE_Y], f"η = {eta:g}", "accent", "below"),
        layers.build_handle("eta", [eta, GAUGE_Y], "η", "eta"),
    ]
    return marks + [
        layers.build_labels("", [0.22 * level, -index], text, colour)
        for index, (level, text, colour) in enumerate(LINES)
    ]


def build_figure(eta: float) -> DemoResult:
    run = scene_run.get_run(replace(scene_run.DTRUST, eta=eta), 0)
    criteria = [get_criterion(step) for step in run.steps[:QUERY_COUNT]]
    lines = np.ravel(
        [(SCHEDULE, TRAIN, TEST, RANK if c.is_ranking else DISCOVER, ASK) for c in criteria]
    )
    query_indices = np.arange(len(lines)) // FRAMES_PER_QUERY
    model_indices = np.maximum(query_indices - (lines == SCHEDULE), 0)  # not yet retrained there
    ratios = np.array([c.mean_dual / criteria[0].mean_dual for c in criteria])[model_indices]
    # The map has two frames per model: without its query, and with it.
    has_query = (lines >= DISCOVER) | (model_indices < query_indices)
    step_indices = np.arange(QUERY_COUNT).repeat(2)
    query_xy = run.data.X[run.queries[step_indices], None]
    query = layers.build_points("query", query_xy, theme.NEXT_QUERY, [[0], [1]] * QUERY_COUNT)
    map_panel = scene_run.build_map(run, step_indices, [query], "Yellow is asked first")
    axes = Axis(is_visible=False), Axis(is_visible=False)
    return build_figure_result(
        [
            layers.build_panel(
                "listing",
                (-0.2, WIDTH + 0.1, GAUGE_Y - 1.2, 0.6),
                _build_listing_layers(lines, ratios, eta),
                axes,
                "Algorithm 1",
                0.9,
            ),
            replace(map_panel, step_indices=(2 * model_indices + has_query).tolist()),
        ],
        [f"n = {n}: {HTML_LINES[line]}" for n, line in zip(query_indices, lines, strict=True)],
        [f"n = {n}" for n in query_indices],
        line=lines + 1,
        ratio=ratios.round(2),
        lam=np.array([c.lam for c in criteria])[query_indices],
        gamma=np.array([c.gamma for c in criteria])[query_indices],
    )


FIGURE = declare_figure(
    "Algorithm 1",
    "D-TRUST, one line at a time.",
    (replace(scene_run.ETA, has_widget=False),),
    build_figure,
)
