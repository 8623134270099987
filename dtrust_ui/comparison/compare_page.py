"""The Compare page: its controls, their experiment and equivalent command, and its results."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import streamlit as st

from dtrust_core import SVM
from dtrust_core.experiments import (
    OPENML_DATASETS,
    SCORERS,
    Experiment,
    Results,
    Study,
    Summary,
    against_random,
    load_openml,
    named_source,
)
from dtrust_core.experiments.sources import Source
from dtrust_core.experiments.versions import get_versions
from dtrust_core.scenes import SCENES
from dtrust_core.simulation import Dataset
from dtrust_ui.comparison import defaults, experiment_view, study_report, study_view
from dtrust_ui.comparison.demo_differences import format_demo_differences
from dtrust_ui.comparison.report import format_table
from dtrust_ui.comparison.uploads import UploadedTable, render_file_uploader
from dtrust_ui.controls import strategies, url_values
from dtrust_ui.controls.declarations import (
    USER_DATA,
    Choice,
    Control,
    ControlValues,
    MultiSelect,
    SelectSlider,
    Slider,
    build_log_series,
    build_number_options,
)
from dtrust_ui.demos.common import shared_controls
from dtrust_ui.demos.common.settings import DataSettings
from dtrust_ui.demos.common.shared_controls import SVM_EXPANDER
from dtrust_ui.demos.common.user_dataset import UserDataset, require_user_data

MAX_SUPPORT_POOL_SIZE = 2500  # rows; a larger fit needs too much memory on a shared server
SCORING_EXPANDER = "Scoring"
DRAWING_OPTIONS = shlex.split(
    "--label label --column x=number --column y=number --unscaled drawing.csv"
)

_downloaded_names: set[str] = set()


@dataclass(frozen=True, kw_only=True)
class CompareSettings(DataSettings):
    more_data: list[str]  # further values of `data`
    strategies: list[str]  # their names; Random is always added
    baseline: str  # one of `strategies`, or "random"
    queries: int
    batch: int
    seeds: int
    C: float
    kernel: Literal["rbf", "linear"]
    l: float | None  # noqa: E741  # the length scale, or None for automatic
    fit_intercept: bool
    scorer: str
    target: float | None  # the accuracy in percent, or None for the baseline's final accuracy

    @property
    def data_names(self) -> list[str]:
        return list(dict.fromkeys([self.data, *self.more_data]))


def get_strategy_options() -> dict[str, str]:
    """Return the selectable strategies' titles by name. Random always runs, so it is omitted."""
    return {
        name: title for name, title in strategies.get_strategy_titles().items() if name != "random"
    }


def declare_controls(
    values: ControlValues, user_data: UserDataset | None = None
) -> Iterator[Control]:
    for control in shared_controls.declare_data_controls(values, user_data):
        if isinstance(control, Choice):
            openml_options = {
                name: f"{title} (download)" for name, (title, _) in OPENML_DATASETS.items()
            }
            options = {**control.options, **openml_options}
            yield replace(control, options=options)
            yield MultiSelect(
                "more_data",
                "More data sets",
                [],
                {**options, **control.unlisted_options},
                url_values=url_values.DATA,
            )
            yield MultiSelect(
                "strategies",
                "Strategies, beside Random",
                [*defaults.STRATEGIES],
                get_strategy_options(),
                url_values=url_values.STRATEGIES,
            )
            titles = strategies.get_strategy_titles()
            yield Choice(
                "baseline",
                "Baseline",
                "random",
                {name: titles[name] for name in ("random", *values["strategies"])},
                url_values=url_values.STRATEGIES,
            )
            yield Slider("queries", "Queries", defaults.BUDGET, 5, 500, 5)
            yield replace(shared_controls.BATCH, expander_label="")
            yield Slider("seeds", "Seeds", defaults.SEEDS, 1, 30, 1, help="Each is another start.")
        elif control.key == "seed":
            yield replace(control, description="First seed", help="Seeds count up from this one.")
        else:
            yield control
    yield from (
        replace(control, expander_label=SVM_EXPANDER)
        for control in (shared_controls.C, shared_controls.KERNEL)
    )
    yield SelectSlider(
        "l",
        shared_controls.LENGTH_SCALE.description,
        None,
        build_number_options(None, *build_log_series(0.1, 50)),
        symbol="l",
        help="Auto is the distance that a tenth of all pairs of rows are within.",
        expander_label=SVM_EXPANDER,
    )
    yield shared_controls.FIT_INTERCEPT
    yield Choice(
        "scorer",
        "Score the picks with",
        "svm",
        SCORERS,
        url_values=url_values.SCORERS,
        help="The picks stay the same; this classifier learns from them and is tested.",
        expander_label=SCORING_EXPANDER,
    )
    yield SelectSlider(
        "target",
        "Target accuracy, %",
        None,
        build_number_options(None, *range(30, 101)),
        help="Auto is the accuracy that the baseline ends with.",
        expander_label=SCORING_EXPANDER,
    )


def build_experiment(settings: CompareSettings, user_data: UserDataset | None = None) -> Experiment:
    """Return the experiment on `settings.data`, with the scene changes that apply to it."""
    if settings.data == USER_DATA:
        user_data = require_user_data(user_data)
        source: Source = Dataset.from_labels(
            user_data.source, user_data.X, user_data.labels
        ).resplit
    else:
        keys = SCENES[settings.data].adjustable_parameters if settings.data in SCENES else {}
        changes = {key: value for key, value in settings.scene_changes.items() if key in keys}
        source = named_source(settings.data, **changes)
    svm = SVM(settings.C, settings.kernel, settings.l, fit_intercept=settings.fit_intercept)
    return Experiment(
        source,
        against_random(map(strategies.get_strategy, settings.strategies), svm),
        budget=settings.queries,
        batch_size=settings.batch,
        seeds=settings.seeds,
        first_seed=settings.seed,
        scorer=settings.scorer,
        max_support_pool_size=MAX_SUPPORT_POOL_SIZE,
    )


def format_command(
    settings: CompareSettings,
    user_data: UserDataset | None = None,
    files: Sequence[UploadedTable] = (),
) -> str:
    """Return the `dtrust compare` command line that runs the same experiments."""
    user_data = require_user_data(user_data) if USER_DATA in settings.data_names else None
    user_path = "drawing.csv" if user_data and user_data.is_drawing else "FILE"
    arguments = [
        "dtrust",
        "compare",
        *(user_path if name == USER_DATA else name for name in settings.data_names),
        *(f"./{file.name}" if file.name.startswith("-") else file.name for file in files),
    ]
    if user_data and user_data.is_drawing:
        arguments += DRAWING_OPTIONS
    elif user_data:
        arguments += ["--label", "COLUMN"]
        for name, kind in user_data.column_kinds.items():
            arguments += ["--column", f"{name}={kind}"]
    for label in dict.fromkeys(file.label for file in files) if user_data else ():
        arguments += ["--label", label]
    for key, number in settings.scene_changes.items():
        arguments += ["--shape", f"{key}={number:g}"]
    if strategies.get_strategy_versions(settings.strategies):
        arguments += ["--strategies", "FOLDER"]
    options = {  # flag → (value, default); a default value is omitted
        "--strategies": (",".join(settings.strategies) or "random", None),
        "--baseline": (settings.baseline, "random"),
        "--budget": (settings.queries, None),
        "--seeds": (settings.seeds, None),
        "--batch-size": (settings.batch, 1),
        "--first-seed": (settings.seed, 0),
        "-C": (settings.C, SVM.C),
        "--kernel": (settings.kernel, SVM.kernel),
        "--length-scale": (settings.l, None),
        "--scorer": (settings.scorer, "svm"),
        "--target": (settings.target, None),
    }
    for option, (value, default) in options.items():
        if value != default:
            arguments += [option, str(value)]
    if not settings.fit_intercept:
        arguments.append("--no-offset")
    return shlex.join(arguments)


def render_comparison(values: ControlValues, user_data: UserDataset | None) -> None:
    settings, files = CompareSettings.from_values(values), render_file_uploader()
    if not all(_ensure_downloaded(name) for name in settings.data_names if name in OPENML_DATASETS):
        return
    experiments = [
        *(
            build_experiment(replace(settings, data=name), user_data)
            for name in settings.data_names
        ),
        *(build_experiment(replace(settings, data=USER_DATA), file.dataset) for file in files),
    ]
    command = format_command(settings, user_data, files)
    if experiment_view.exceeds_limits(*experiments):
        st.warning(
            "This comparison is too large for the page, which others may be using. Ask for fewer "
            "strategies, queries or seeds, or run it in a terminal:"
        )
        _render_command(command, settings, user_data)
        return
    baseline = strategies.get_strategy_titles()[settings.baseline]

    def render_results(all_results: list[Results]) -> None:
        summaries = [
            Summary(results, settings.target, baseline)
            for results in all_results
            if results.has_all_variants or (len(experiments) == 1 and baseline in results.trials)
        ]
        if not summaries:
            return
        study = Study(summaries)
        if len(experiments) > 1:
            study_view.render_study(study, len(experiments))
        else:
            experiment_view.render_verdict(summaries[0])
            svm = experiments[0].variants[baseline].svm
            st.caption(format_demo_differences(settings.strategies, settings.data, svm, user_data))
            study_view.render_curves(summaries[0], "curves")
            experiment_view.render_table(summaries[0], format_table(summaries[0]))
        with st.container(horizontal=True):
            record = study_report.build_record(study, command, get_versions())
            study_view.render_downloads(study, record, has_several_sources=len(experiments) > 1)
            with st.popover("As a command"):
                _render_command(command, settings, user_data)

    user_datasets = [require_user_data(user_data)] if USER_DATA in settings.data_names else []
    experiment_view.render_experiment(
        "comparison",
        experiments,
        {**values, "target": None, "baseline": None},  # these two do not affect a run
        user_datasets + [file.dataset for file in files],
        render_results,
    )


def _render_command(command: str, settings: CompareSettings, user_data: UserDataset | None) -> None:
    st.code(command, "bash", wrap_lines=True)
    if USER_DATA in settings.data_names:
        st.caption(
            "drawing.csv is the download Drawing (CSV) on the Your data page."
            if require_user_data(user_data).is_drawing
            else "FILE is the path of your file, or of its download if you have labelled it, and "
            "COLUMN its label column. Add any choice of how to read the file or its labels, such "
            "as `--sheet` or `--unlabelled`."
        )
    if strategies.get_strategy_versions(settings.strategies):
        st.caption("FOLDER is the folder of strategy files.")


def _ensure_downloaded(name: str) -> bool:
    """Return whether the OpenML data set `name` is loaded; if not, render a button for it.

    Only that button accesses the network, never a URL or a menu.
    """
    title = OPENML_DATASETS[name][0]
    if name not in _downloaded_names:
        st.info(f"{title} comes from openml.org. It is downloaded once and then kept on disk.")
        if st.button(f"Load {title}", type="primary"):
            with st.spinner(f"Loading {title}"):
                load_openml(name)
            _downloaded_names.add(name)
            st.rerun()
    return name in _downloaded_names
