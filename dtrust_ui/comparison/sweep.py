"""The Parameters page: a demo's run, repeated for several values of one or two parameters."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import streamlit as st

from dtrust_core import InputError, Strategy
from dtrust_core.experiments import Experiment, Results, Summary, Variant, named_source
from dtrust_core.scenes import SCENES
from dtrust_ui.animation.theme import get_line_style
from dtrust_ui.comparison import charts, experiment_view
from dtrust_ui.comparison.report import format_table
from dtrust_ui.controls import url_values
from dtrust_ui.controls.declarations import (
    USER_DATA,
    Choice,
    Control,
    ControlValues,
    MultiSelect,
    Slider,
    build_number_options,
    resolve_with_errors,
)
from dtrust_ui.controls.url import build_query_params
from dtrust_ui.demos.common import runs, shared_controls
from dtrust_ui.demos.common.base import Demo
from dtrust_ui.demos.common.settings import RunSettings
from dtrust_ui.demos.common.user_dataset import UserDataset, require_user_data
from dtrust_ui.demos.dtrust import settings as dtrust
from dtrust_ui.demos.dtrust.demo import DTRUST
from dtrust_ui.demos.hinted_svm import settings as hinted_svm
from dtrust_ui.demos.hinted_svm.demo import HINTED_SVM
from dtrust_ui.demos.registry import get_demo_page
from dtrust_ui.shell.page_layout import navigate_to

NO_PARAMETER, MAX_VALUES, FIXED_EXPANDER = "nothing", 8, "Other parameters"


class Parameter(NamedTuple):
    """A demo's slider that can be swept."""

    control: Control
    default_values: list[float]

    @property
    def symbol(self) -> str:
        return self.control.symbol or self.control.key.replace("_", " ")


class Method[S: RunSettings](NamedTuple):
    """A demo whose strategy can be swept."""

    demo: Demo[S]
    build_strategy: Callable[[S], Strategy]
    parameter_keys: tuple[str, ...]


PARAMETERS = {
    "eta": Parameter(dtrust.ETA, [1.0, 1.5, 2.0, 3.0, 6.0]),
    "lambda": Parameter(dtrust.LAMBDA, [0.0, 0.5, 1.0, 2.0, 6.0]),
    "gamma": Parameter(dtrust.GAMMA, [0.0, 0.5, 1.0, 3.0, 6.0]),
    "c_hint": Parameter(hinted_svm.C_HINT, [0.0, 0.001, 0.01, 0.1, 1.0]),
    "epsilon": Parameter(hinted_svm.EPSILON, [0.0, 0.1, 0.25, 0.5, 1.0]),
    "hint_share": Parameter(hinted_svm.HINT_SHARE, [0.0, 0.1, 0.25, 0.5, 1.0]),
    "stop_after": Parameter(hinted_svm.STOP_AFTER, [0, 2, 5, 15, 30]),
    "C": Parameter(shared_controls.C, [0.1, 1.0, 5.0, 10.0, 100.0]),
    "length_scale": Parameter(shared_controls.LENGTH_SCALE, [0.3, 0.6, 1.2, 2.5, 5.0]),
}
METHODS: dict[str, Method[Any]] = {  # by URL value
    "D-TRUST": Method(
        DTRUST, dtrust.build_strategy, ("eta", "lambda", "gamma", "C", "length_scale")
    ),
    "Hinted SVM": Method(
        HINTED_SVM,
        hinted_svm.build_strategy,
        ("c_hint", "epsilon", "hint_share", "stop_after", "C", "length_scale"),
    ),
}


def declare_controls(
    values: ControlValues, user_data: UserDataset | None = None
) -> Iterator[Control]:
    yield Choice(
        "method",
        "Method",
        "D-TRUST",
        {key: get_demo_page(method.demo).name for key, method in METHODS.items()},
        adjust_values=lambda new_values: {"method": new_values["method"]},  # resets all others
    )
    method = METHODS[values["method"]]
    labels = {key: PARAMETERS[key].control.label for key in method.parameter_keys}
    build_choice = partial(Choice, url_values=url_values.SWEPT_PARAMETERS)
    yield build_choice("sweep", "Sweep", method.parameter_keys[0], labels)
    yield build_values_control(values["sweep"])
    others = {key: label for key, label in labels.items() if key != values["sweep"]}
    yield build_choice(
        "against", "Against", NO_PARAMETER, {NO_PARAMETER: "Nothing: draw curves", **others}
    )
    if values["against"] != NO_PARAMETER:
        yield build_values_control(values["against"])

    # The demo's form reads earlier values, including those of the controls that are omitted here.
    demo_values: dict[str, Any] = {}
    for control in method.demo.form(demo_values, user_data):
        if control.key not in _get_swept_keys(values) and not control.is_view:
            expander_label = control.expander_label or FIXED_EXPANDER
            yield replace(control, expander_label="" if control.key == "data" else expander_label)
            demo_values[control.key] = values[control.key]
        else:
            demo_values[control.key] = control.default
    yield Slider("repeats", "Seeds", 1, 1, 30, 1, help="With more, curves are means.")


def build_values_control(key: str) -> MultiSelect:
    """Return the control that selects the swept values, from those of the demo's slider."""
    control, default_values = PARAMETERS[key]
    return MultiSelect(
        f"{key}_values",
        f"Values of {PARAMETERS[key].symbol}",
        default_values,
        build_number_options(*control.list_values()),
        max_selections=MAX_VALUES,
    )


def _get_swept_keys(values: ControlValues) -> list[str]:
    return [key for key in (values["sweep"], values["against"]) if key != NO_PARAMETER]


class ParameterSweep:
    """The experiment that the page's control `values` describe, and its display.

    Attributes:
        axes: The sorted values of each swept parameter, by key.
        base_values: The demo's control values, with the swept parameters at their defaults.
        run_values: The demo's control values for each combination, by variant name.
    """

    def __init__(self, values: ControlValues, user_data: UserDataset | None = None) -> None:
        self.values, self.user_data = values, user_data
        self.method = METHODS[values["method"]]
        self.axes: dict[str, list[float]] = {
            key: sorted(values[f"{key}_values"]) for key in _get_swept_keys(values)
        }
        for key, axis in self.axes.items():
            if not axis:
                raise InputError(f"choose at least one value of {PARAMETERS[key].symbol}")
        self.form = partial(self.method.demo.form, user_data=user_data)
        self.base_values, _ = resolve_with_errors(self.form, values)  # drops this page's own keys
        self.base_settings: RunSettings = self.method.demo.settings_type.from_values(
            self.base_values
        )
        self.run_values = {
            self._format_name(combination): self.base_values
            | dict(zip(self.axes, combination, strict=True))
            for combination in product(*self.axes.values())
        }

    def _format_name(self, combination: Iterable[float]) -> str:
        name = ", ".join(
            f"{PARAMETERS[key].symbol} = {value:g}"
            for key, value in zip(self.axes, combination, strict=True)
        )
        return f"({name})" if len(self.axes) > 1 else name

    def build_experiment(self) -> Experiment:
        """Return one variant per combination. The baseline is that nearest the demo's defaults."""
        base, variants = self.base_settings, {}
        dataset = runs.load_dataset(base, self.user_data)
        baseline = self._format_name(
            min(axis, key=lambda value: abs(value - self.base_values[key]))
            for key, axis in self.axes.items()
        )
        for name in dict.fromkeys([baseline, *self.run_values]):
            settings = self.method.demo.settings_type.from_values(self.run_values[name])
            variants[name] = Variant(
                self.method.build_strategy(settings), runs.build_svm(settings, dataset)
            )
        return Experiment(
            named_source(base.data, **base.scene_changes)
            if base.data in SCENES
            else dataset.resplit,
            variants,
            budget=base.budget,
            batch_size=base.batch,
            seeds=self.values["repeats"],
            first_seed=base.seed,
            max_support_pool_size=0,
        )

    def render_results(self) -> None:
        experiment = self.build_experiment()
        if "length_scale" in self.axes and self.base_settings.kernel == "linear":
            st.info(f"A linear kernel has no length scale: choose RBF under {FIXED_EXPANDER}.")
        if experiment_view.exceeds_limits(experiment):
            raise InputError("this sweep is too large: ask for fewer values, queries or seeds")
        user_datasets = (
            [require_user_data(self.user_data)] if self.values["data"] == USER_DATA else []
        )
        experiment_view.render_experiment(
            "sweep", [experiment], self.values, user_datasets, self._render_summary
        )

    def _render_summary(self, results: list[Results]) -> None:
        summary = Summary(results[0])
        experiment_view.render_verdict(summary)
        selected_points = st.plotly_chart(
            self._build_chart(summary),
            key="sweep-picture",
            on_select="rerun",
            selection_mode="points",
            config=charts.PLOTLY_CONFIG,
            alt="Test accuracy for each setting. The menu below opens any of them in the player.",
        ).selection.points
        with st.container(horizontal=True, vertical_alignment="center"):
            name = st.selectbox(
                "Run", list(self.run_values), label_visibility="collapsed", width=190
            )
            should_open = st.button(
                f"Open seed {self.base_settings.seed} in the player", type="primary"
            )
            experiment_view.render_downloads(summary, "sweep")
        if selected_points and selected_points[0].get("customdata") in self.run_values:
            should_open, name = True, selected_points[0]["customdata"]
        experiment_view.render_table(summary, format_table(summary, "Setting"))
        if should_open:
            query_params = build_query_params(self.run_values[name], self.form)
            navigate_to(get_demo_page(self.method.demo), query_params)

    def _build_chart(self, summary: Summary) -> Any:
        """Return learning curves for one swept parameter, or a heatmap of areas for two."""
        axes, is_dark = self.axes, experiment_view.is_dark_theme()
        if len(axes) == 1:
            styles = {name: get_line_style(index) for index, name in enumerate(self.run_values)}
            return charts.build_learning_curve_chart(summary, styles, is_dark, is_clickable=True)
        x_axis, y_axis = ((PARAMETERS[key].control.label, axis) for key, axis in axes.items())
        names = [[self._format_name((x, y)) for x in x_axis[1]] for y in y_axis[1]]
        return charts.build_area_heatmap(summary, names, x_axis, y_axis, is_dark)
