"""The Side by side demo: any two strategies, from the same initial labels."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from dtrust_core import STRATEGIES, Strategy
from dtrust_core.strategies import DEFAULT_STRATEGY
from dtrust_ui.controls import url_values
from dtrust_ui.controls.declarations import Choice, Control, ControlValues, resolve_with_errors
from dtrust_ui.controls.strategies import build_strategy_choice, get_strategy
from dtrust_ui.demos.common import runs, scripts, shared_controls
from dtrust_ui.demos.common.base import BuildOptions, DataForm, Demo, DemoResult
from dtrust_ui.demos.common.layer_builder import LayerBuilder
from dtrust_ui.demos.common.run_animation import build_run_animation
from dtrust_ui.demos.common.settings import DataSettings, RunSettings
from dtrust_ui.demos.common.side_by_side import SIDES, build_side_by_side_result
from dtrust_ui.demos.common.site_grids import SiteGrid
from dtrust_ui.demos.common.user_dataset import UserDataset
from dtrust_ui.demos.dtrust import settings as dtrust
from dtrust_ui.demos.hinted_svm import settings as hinted_svm

EXAMPLE_VALUES = {"left": "random", "right": "dtrust", "background": "class", "budget": 30}
SITE_STRATEGIES = ("dtrust", "dtrust-plus", "margin", "random", "herded-margin")


@dataclass(frozen=True, kw_only=True)
class SideBySideSettings(RunSettings):
    left: str  # a strategy's name
    right: str
    background: Literal["score", "class"]


def declare_controls(
    values: ControlValues, user_data: UserDataset | None = None
) -> Iterator[Control]:
    yield from shared_controls.declare_data_controls(values, user_data)
    yield from shared_controls.declare_space_control(values, user_data)
    yield from (
        replace(build_strategy_choice("left", "Left strategy", "dtrust"), panel_index=0),
        replace(build_strategy_choice("right", "Right strategy", DEFAULT_STRATEGY), panel_index=1),
        Choice(
            "background",
            "Background",
            "score",
            {"score": "Each strategy's score", "class": "Predicted class"},
            url_values=url_values.BACKGROUNDS,
            is_view=True,
        ),
        shared_controls.C,
        shared_controls.LENGTH_SCALE,
        shared_controls.LEARNER,
        replace(shared_controls.KERNEL, expander_label=shared_controls.SVM_EXPANDER),
        shared_controls.FIT_INTERCEPT,
        replace(shared_controls.BUDGET, default=60),
        shared_controls.BATCH,
    )


def build_default_strategy(
    name: str, settings: DataSettings, user_data: UserDataset | None = None
) -> Strategy | str:
    """Return the strategy `name`, with its own demo's defaults for this data if it has a demo."""
    if name not in ("alhs", "dtrust", "dtrust-plus"):
        return name if name in STRATEGIES else get_strategy(name)
    form: DataForm = hinted_svm.declare_controls if name == "alhs" else dtrust.declare_controls
    # Keys that the form does not have, such as `space` for a scene, are dropped.
    values, _ = resolve_with_errors(
        partial(form, user_data=user_data),
        {"data": settings.data, "space": settings.space}
        | dict.fromkeys(dtrust.REPAIRS, name == "dtrust-plus"),
    )
    if name == "alhs":
        return hinted_svm.build_strategy(hinted_svm.HintedSvmSettings.from_values(values))
    return dtrust.build_strategy(dtrust.DTrustSettings.from_values(values))


def build_result(
    settings: SideBySideSettings, user_data: UserDataset | None, options: BuildOptions
) -> DemoResult:
    dataset = runs.load_dataset(settings, user_data)
    strategies = [
        build_default_strategy(name, settings, user_data)
        for name in (settings.left, settings.right)
    ]
    builders = {
        side: LayerBuilder(
            dataset,
            runs.run_strategy(dataset, strategy, settings, options, user_data),
            options,
            settings.learner,
        )
        for side, strategy in zip(SIDES, strategies, strict=True)
    }
    animation, panel_captions = build_run_animation(builders, settings.background)
    script = scripts.format_run_script(settings, runs.build_svm(settings, dataset), strategies)
    result = build_side_by_side_result(animation, builders, script)
    return replace(result, panel_captions=panel_captions)


SIDE_BY_SIDE = Demo(
    declare_controls,
    SideBySideSettings,
    build_result,
    site_grids=(
        SiteGrid("Rare clusters (Figure 1)", {"left": SITE_STRATEGIES, "right": SITE_STRATEGIES}),
        SiteGrid(
            "Checkerboard",
            {"left": ("dtrust", "margin", "random"), "length_scale": (0.6, 1.2, 2.0)},
            {"data": "checkerboard"},
        ),
    ),
)
