"""The controls that several pages share."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import ceil, floor
from typing import Any

from dtrust_core.datasets import BUNDLED_TITLES
from dtrust_core.scenes import SCENES
from dtrust_ui.animation.model import Extent
from dtrust_ui.controls import url_values
from dtrust_ui.controls.declarations import (
    USER_DATA,
    Choice,
    Control,
    ControlValues,
    SelectSlider,
    Slider,
    build_log_series,
    build_number_options,
)
from dtrust_ui.demos.common.user_dataset import UserDataset

SCENE_EXPANDER, SVM_EXPANDER, RUN_EXPANDER = "Scene", "SVM", "Run"
MAX_COORDINATE = 99.0
C_VALUES = build_log_series(0.01, 1000)
C = SelectSlider(
    "C",
    "cost of a margin error",
    10.0,
    build_number_options(*C_VALUES),
    symbol="C",
    help="No dual aₙ can exceed it.",
)
LENGTH_SCALE = Slider(
    "length_scale",
    "length scale",
    1.2,
    0.2,
    5.0,
    0.1,
    symbol="l",
    help="How far one label's influence reaches.",
)
KERNEL = Choice(
    "kernel", "Kernel", "rbf", {"rbf": "RBF", "linear": "Linear"}, url_values=url_values.KERNELS
)
FIT_INTERCEPT = Control(
    "fit_intercept",
    "Offset b",
    True,
    expander_label=SVM_EXPANDER,
    help="Off fixes b at 0, as Theorem 1 assumes.",
)
BUDGET = Slider("budget", "Queries", 100, 1, 300, 1, expander_label=RUN_EXPANDER)
BATCH = Slider("batch", "Queries per step", 1, 1, 20, 1, expander_label=RUN_EXPANDER)
SEED = Slider(
    "seed",
    "Seed",
    0,
    0,
    999,
    1,
    expander_label=SCENE_EXPANDER,
    help="Another draw of the same data.",
)
LEARNER = Control(
    "learner",
    "Learner's view",
    False,
    help="Unlabelled points are grey, as the learner does not know their classes.",
    is_view=True,
)
SPACE = Choice(
    "space",
    "Learn",
    "full",
    {"full": "All features", "plane": "In a plane"},
    url_values=url_values.SPACES,
    help="With all features, l = 1.2 stands for the automatic length scale of the data.",
)
SCENE_SLIDERS = (
    Slider("classes", "Classes", 3, 2, 6, 1),
    Slider("majority", "Points per class", 300, 10, 1000, 10),
    Slider("minority", "Points per rare cluster", 40, 0, 200, 5),
    Slider("overlap", "Overlap", 1.0, 0.3, 3.0, 0.05),
    Slider("distance", "Distance of rare clusters", 6.0, 2.0, 12.0, 0.5),
    Slider("label_noise", "Share of wrong labels", 0.0, 0.0, 0.5, 0.05),
    Slider("outliers", "Outliers", 0, 0, 200, 5),
)


def declare_data_controls(
    values: ControlValues,
    user_data: UserDataset | None,
    default: str = "figure-1",
    presets: Mapping[str, ControlValues] | None = None,
    gesture_key: str = "",
) -> Iterator[Control]:
    """Yield the data menu, the selected scene's sliders and the seed.

    Args:
        values: The values of the controls yielded so far.
        user_data: The user's data set, which the menu then lists.
        default: The default of the data menu.
        presets: Values to apply when a data set is selected, by its name; "" matches any other.
        gesture_key: The key of a hidden control that refers to points. Any change clears it.
    """

    def clear_gestures(new_values: ControlValues) -> ControlValues:
        return {key: "" if key == gesture_key else value for key, value in new_values.items()}

    def apply_preset(new_values: ControlValues) -> ControlValues:
        name = new_values["data"]
        preset = presets.get(name, presets.get("", {})) if presets else {}
        return clear_gestures({**new_values, **_get_scene_defaults(name), **preset})

    options = {name: scene.title for name, scene in SCENES.items()} | BUNDLED_TITLES
    user_option = {USER_DATA: "Your data"}
    yield Choice(
        "data",
        "Data",
        default,
        options | user_option if user_data else options,
        user_option,
        url_values.DATA,
        help=f"Your data is {user_data.source}." if user_data else "",
        adjust_values=apply_preset,
    )
    scene_defaults = _get_scene_defaults(values["data"])
    for slider in SCENE_SLIDERS:
        if slider.key in scene_defaults:
            yield replace(
                slider,
                default=scene_defaults[slider.key],
                expander_label=SCENE_EXPANDER,
                adjust_values=clear_gestures,
            )
    yield replace(SEED, adjust_values=clear_gestures)


def declare_space_control(
    values: ControlValues, user_data: UserDataset | None
) -> Iterator[Control]:
    """Yield the choice between all features and a plane, if the data has more than two."""
    if values["data"] in BUNDLED_TITLES:
        yield SPACE
    elif values["data"] == USER_DATA and user_data and user_data.X.shape[1] > 2:
        yield replace(SPACE, default="full" if user_data.is_projected else "plane")


def declare_position_sliders(
    keys: Sequence[str], name: str, default_xy: Sequence[float], extent: Extent
) -> Iterator[Slider]:
    """Yield the sliders for x and y that a handle sets, within `extent`. A URL can exceed it."""
    # About one position per pixel.
    step = next((step for step in (0.02, 0.1) if extent[1] - extent[0] < 800 * step), 0.5)
    for key, axis, default, limits in zip(
        keys, "xy", default_xy, (extent[:2], extent[2:]), strict=True
    ):
        low, high = (min(max(limit, -MAX_COORDINATE), MAX_COORDINATE) / step for limit in limits)
        yield Slider(
            key, f"of {name}", default, -MAX_COORDINATE, MAX_COORDINATE, step,
            (ceil(low) * step, floor(high) * step), symbol=axis, has_widget=False,
        )  # fmt: skip


def find_scene_changes(values: ControlValues) -> dict[str, Any]:
    """Return the values of the selected scene's sliders that differ from its defaults."""
    scene_defaults = _get_scene_defaults(values["data"])
    return {key: values[key] for key, default in scene_defaults.items() if values[key] != default}


def _get_scene_defaults(name: str) -> dict[str, Any]:
    return SCENES[name].adjustable_parameters if name in SCENES else {}
