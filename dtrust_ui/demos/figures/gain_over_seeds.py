"""Each strategy's lead over random labels on a scene, with one dot per seed."""

from dataclasses import replace
from functools import cache

import numpy as np

from dtrust_core.array_types import Floats
from dtrust_core.scenes import SCENES, make_scene
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Axis, Layer, Panel, Style
from dtrust_ui.controls.declarations import Choice, Slider, resolve_values
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.common.grid import Grid
from dtrust_ui.demos.common.runs import get_baseline_accuracy
from dtrust_ui.demos.hinted_svm.settings import PRESETS
from dtrust_ui.demos.side_by_side.demo import SIDE_BY_SIDE, build_default_strategy

SEED_COUNT, BUDGET = 20, 60
TITLES = {"margin": "Margin", "dtrust": "D-TRUST", "alhs": "ALHS"}
SCENE_NAMES = ("figure-1", "checkerboard", "far-cluster", "decoys")
CONTROLS = (
    Choice("scene", "Scene", "figure-1", {name: SCENES[name].title for name in SCENE_NAMES}),
    Slider("queries", "Queries", 6, 1, BUDGET, 1, has_widget=False),
)


@cache
def get_accuracies(scene: str, name: str) -> Floats:
    """Return the test accuracy in percent, (seeds, steps), with the pages' default settings."""
    values = {"data": scene, "budget": BUDGET, **PRESETS.get(scene, {})}
    settings = SIDE_BY_SIDE.settings_type.from_values(resolve_values(SIDE_BY_SIDE.form, values))
    strategy = build_default_strategy(name, settings)
    all_settings = (replace(settings, seed=seed) for seed in range(SEED_COUNT))
    return 100 * np.array([get_baseline_accuracy(strategy, each, None) for each in all_settings])


def _build_scene_panel(scene: str) -> Panel:
    data = make_scene(scene, 0)
    marks = [
        layers.build_points("", data.X[data.y == code], theme.build_labelled_style(code, 2.6))
        for code in range(len(data.class_names))
    ]
    extent = Grid.from_points(data.X).extent
    return layers.build_panel("scene", extent, marks, title="The true classes")


def build_figure(scene: str, queries: int) -> DemoResult:
    gains = {name: get_accuracies(scene, name) - get_accuracies(scene, "random") for name in TITLES}
    reach = 1.3 * max(np.abs(gain.mean(axis=0)).max() for gain in gains.values())
    dot_reach = 1.1 * max(np.abs(gain).max() for gain in gains.values())
    curve_marks: list[Layer] = [
        layers.build_curves("random", [0, BUDGET], 0, "muted", 1.4, dashed=True),
        layers.build_labels("random", [0.85 * BUDGET, 0], "random", "muted", "below"),
        layers.build_curves("", queries, [-reach, reach], "ink", 1),
        layers.build_handle("", [queries, -0.85 * reach], "the number of queries", "queries"),
    ]
    dot_marks: list[Layer] = [layers.build_curves("random", [-1, 3], 0, "muted", 1.4, dashed=True)]
    for column, (name, gain) in enumerate(gains.items()):
        colour, mean = theme.get_strategy_colour(TITLES[name]), gain.mean(axis=0)
        dots = np.column_stack([column + np.linspace(-0.25, 0.25, SEED_COUNT), gain[:, queries]])
        curve_marks.append(layers.build_curves(name, np.arange(BUDGET + 1), mean, colour))
        dot_marks += [
            layers.build_curves(name, [column - 0.33, column + 0.33], mean[queries], colour, 3),
            layers.build_points(name, dots, Style("circle", colour, radius=4, opacity=0.7)),
            layers.build_labels(name, [column, dot_reach], TITLES[name], colour, "above"),
        ]
    wins = {name: int((gain[:, queries] > 0).sum()) for name, gain in gains.items()}
    y_axis = Axis("points over random")
    summary = ", ".join(f"{TITLES[name]} on {count}" for name, count in wins.items())
    return build_figure_result(
        [
            _build_scene_panel(scene),
            layers.build_panel(
                "means",
                (0, BUDGET, -reach, reach),
                curve_marks,
                (Axis("queries"), y_axis),
                f"Mean of {SEED_COUNT} runs",
            ),
            layers.build_panel(
                "runs",
                (-0.6, 2.6, -dot_reach, 1.2 * dot_reach),
                dot_marks,
                (Axis(is_visible=False), y_axis),
                f"Each run, at query {queries}",
                0.8,
            ),
        ],
        f"Of {SEED_COUNT} runs, these are ahead of random labels at query {queries}: {summary}.",
        **{f"{name}_wins": count for name, count in wins.items()},
        **{f"{name}_gain": gain[:, queries].mean().round(1) for name, gain in gains.items()},
    )


FIGURE = declare_figure(
    "Over many runs", "How far each method leads or trails random labels.", CONTROLS, build_figure
)
