"""The controls of the Hinted SVM demo, and the settings that they produce."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from dtrust_core import ALHS
from dtrust_ui.controls.declarations import (
    Control,
    ControlValues,
    SelectSlider,
    Slider,
    build_log_series,
    build_number_options,
)
from dtrust_ui.demos.common import shared_controls
from dtrust_ui.demos.common.settings import RunSettings
from dtrust_ui.demos.common.user_dataset import UserDataset
from dtrust_ui.demos.hinted_svm import far_cluster

C_HINT = SelectSlider(
    "c_hint",
    "pull of the hints",
    1.0,
    build_number_options(0.0, *build_log_series(0.0001, 10)),
    symbol="Cₕ",
    help="At 0, ALHS is uncertainty sampling.",
)
EPSILON = Slider(
    "epsilon",
    "half-width of the tube",
    0.1,
    0.0,
    1.0,
    0.05,
    symbol="ε",
    help="Hints inside it do not pull.",
)
HINT_SHARE = Slider("hint_share", "Share of the pool used as hints", 0.5, 0.0, 1.0, 0.05)
STOP_AFTER = Slider("stop_after", "drop all hints after", 15, 0, 100, 1, symbol="Tₕ")
LINEAR_PRESET: ControlValues = {"kernel": "linear", "C": 5.0}
PRESETS = {"far-cluster": LINEAR_PRESET, "decoys": LINEAR_PRESET, "": {"kernel": "rbf"}}


@dataclass(frozen=True, kw_only=True)
class HintedSvmSettings(RunSettings):
    c_hint: float
    epsilon: float
    hint_share: float
    drop_radius: float | None
    stop_after: int
    floor_at_c: bool
    far_x: float | None = None  # the centre of the far cluster, if the data has one
    far_y: float | None = None


def declare_controls(
    values: ControlValues, user_data: UserDataset | None = None
) -> Iterator[Control]:
    yield from shared_controls.declare_data_controls(values, user_data, "far-cluster", PRESETS)
    yield from shared_controls.declare_space_control(values, user_data)
    yield from (
        C_HINT,
        EPSILON,
        HINT_SHARE,
        SelectSlider(
            "drop_radius",
            "Drop hints this near a label",
            None,
            build_number_options(None, 0.0, *build_log_series(0.1, 5)),
        ),
        STOP_AFTER,
        Control(
            "floor_at_c",
            "Keep Cₗ at C or above",
            True,
            expander_label="Balance",
            help="The published rule alone shrinks Cₗ with Cₕ, so that a tiny Cₕ ignores the "
            "labels too.",
        ),
        replace(shared_controls.C, default=5.0, help=""),
        replace(shared_controls.KERNEL, default="linear"),
        shared_controls.LEARNER,
        replace(
            shared_controls.LENGTH_SCALE,
            expander_label=shared_controls.SVM_EXPANDER,
            help="For the RBF kernel.",
        ),
        shared_controls.FIT_INTERCEPT,
        replace(shared_controls.BUDGET, default=30),
        shared_controls.BATCH,
    )
    yield from far_cluster.declare_controls(values)


def build_strategy(settings: HintedSvmSettings) -> ALHS:
    return ALHS(
        c_hint=settings.c_hint,
        epsilon=settings.epsilon,
        hint_share=settings.hint_share,
        drop_radius=settings.drop_radius,
        stop_after=settings.stop_after,
        floor_at_c=settings.floor_at_c,
    )
