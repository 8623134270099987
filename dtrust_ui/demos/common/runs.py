"""Builds the data set, the SVM and the runs that settings describe.

`user_data` is the user's data set, or None. It is read only if `settings.data` is `USER_DATA`.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial

import numpy as np

from dtrust_core import SVM, InputError, Run, Strategy
from dtrust_core.array_types import Floats
from dtrust_core.datasets import load_bundled
from dtrust_core.scenes import SCENES, make_scene
from dtrust_core.simulation import Dataset
from dtrust_ui.controls import url_values
from dtrust_ui.controls.declarations import USER_DATA, Choice, ControlValues
from dtrust_ui.controls.strategies import get_strategy_versions
from dtrust_ui.demos.common.base import ALL_STEPS, BuildOptions
from dtrust_ui.demos.common.caches import LruCaches
from dtrust_ui.demos.common.projected_dataset import ProjectedDataset, convert_to_images
from dtrust_ui.demos.common.settings import DataSettings, RunSettings, SvmSettings
from dtrust_ui.demos.common.shared_controls import LENGTH_SCALE
from dtrust_ui.demos.common.user_dataset import UserDataset, require_user_data

_public_caches = LruCaches()


def get_caches(settings: DataSettings, user_data: UserDataset | None) -> LruCaches:
    """Return the caches for results on the selected data, which all users share if it is public."""
    return require_user_data(user_data).caches if settings.data == USER_DATA else _public_caches


def load_dataset(settings: DataSettings, user_data: UserDataset | None = None) -> Dataset:
    """Return the selected data set, in all its features if `settings.space` is "full"."""
    if settings.space != "full":
        return load_plane_dataset(settings, user_data)
    if settings.data != USER_DATA:
        return _resplit_cached(_load_projected_dataset(settings.data), settings.seed)
    user_data = require_user_data(user_data)
    resplit = partial(user_data.projected_dataset.resplit, settings.seed)
    return user_data.caches.get_or_build("splits", settings.seed, resplit, max_entries=24)


@cache
def _load_projected_dataset(name: str) -> ProjectedDataset:
    dataset = load_bundled(name)
    images = convert_to_images(dataset.X) if name == "digits" else None
    return ProjectedDataset.from_dataset(dataset, images, is_public=True)


_resplit_cached = lru_cache(maxsize=24)(ProjectedDataset.resplit)


def load_plane_dataset(settings: DataSettings, user_data: UserDataset | None = None) -> Dataset:
    """Return the selected data set with two features."""
    if settings.data == USER_DATA:
        return require_user_data(user_data).get_plane_dataset(settings.seed)
    return _load_public_plane_dataset(settings.data, settings.seed, **settings.scene_changes)


@lru_cache(maxsize=64)
def _load_public_plane_dataset(name: str, seed: int, **scene_changes: float) -> Dataset:
    if name in SCENES:
        return make_scene(name, seed, **scene_changes)
    return load_bundled(name, seed).on_plane()


def build_svm(settings: SvmSettings, dataset: Dataset) -> SVM:
    """Build the SVM. On all features, the default length scale maps to the automatic one."""
    length_scale = settings.length_scale
    if isinstance(dataset, ProjectedDataset):
        length_scale *= dataset.projection.length_scale / LENGTH_SCALE.default
    return SVM(settings.C, settings.kernel, length_scale, fit_intercept=settings.fit_intercept)


def run_strategy(
    dataset: Dataset,
    strategy: Strategy | str,
    settings: RunSettings,
    options: BuildOptions = ALL_STEPS,
    user_data: UserDataset | None = None,
) -> Run:
    """Simulate `strategy` on `dataset`, up to `options.step` if that is set.

    A preview's run is cached, because many drags leave one of a page's runs as it is.
    """
    if len(dataset.y) == len(dataset.initial) + len(dataset.test):
        raise InputError("there are too few points: none is left to query after the first labels")
    arguments = strategy, *build_run_arguments(dataset, settings, options)
    if options.step is None:
        return dataset.run(*arguments)
    return get_caches(settings, user_data).get_or_build(
        "runs", (dataset, *arguments), lambda: dataset.run(*arguments), max_entries=16
    )


def build_run_arguments(
    dataset: Dataset, settings: RunSettings, options: BuildOptions
) -> tuple[SVM, int, int, int, int | None]:
    """Return the arguments of `Dataset.run` after the strategy."""
    max_steps = None if options.step is None else options.step + 1
    return build_svm(settings, dataset), settings.budget, settings.batch, settings.seed, max_steps


def get_baseline_accuracy(
    strategy: Strategy | str,
    settings: RunSettings,
    user_data: UserDataset | None,
    options: BuildOptions = ALL_STEPS,
) -> Floats:
    """Return the test accuracy in [0, 1] at each step that `options` selects.

    It is cached, because most sliders do not affect a baseline.
    """
    dataset = load_dataset(settings, user_data)
    arguments = strategy, *build_run_arguments(dataset, settings, options)
    return get_caches(settings, user_data).get_or_build(
        "accuracies", (dataset, *arguments), lambda: dataset.run(*arguments).accuracy, 256
    )[options.step_slice]


def compute_mean_accuracy(
    strategy: Strategy | str, settings: RunSettings, user_data: UserDataset | None, seed_count: int
) -> Floats:
    """Return the test accuracy at each step, averaged over the seeds in `range(seed_count)`."""
    curves = [
        get_baseline_accuracy(strategy, replace(settings, seed=seed), user_data)
        for seed in range(seed_count)
    ]
    return np.mean(curves, axis=0)


def build_class_choice(values: ControlValues, user_data: UserDataset | None) -> Choice:
    """Return a menu of the selected data set's class codes. The caller sets its key and label.

    A user's classes are numbered in URLs, which must not hold their names.
    """
    settings = DataSettings.from_values(values)
    try:
        class_names = load_plane_dataset(settings, user_data).class_names
    except InputError:  # the controls must still render, so that other data can be selected
        class_names = ("",)
    url_names: Sequence[str | int] = class_names
    if settings.data == USER_DATA:
        url_names = range(1, len(class_names) + 1)
    elif settings.data in SCENES:
        url_names = url_values.SCENE_CLASSES[: len(class_names)]
    return Choice(
        "class",
        "Class",
        0,
        options={m: f"Class {name}" for m, name in enumerate(class_names)},
        url_values={m: f"Class {name}" for m, name in enumerate(url_names)},  # released
    )


def build_cache_key(values: ControlValues, user_data: UserDataset | None = None) -> str:
    """Return a key for results of `values`. All users share it, unless it selects user data."""
    token = require_user_data(user_data).token if values.get("data") == USER_DATA else ""
    names = [x for value in values.values() for x in (value if type(value) is list else [value])]
    return f"{sorted(values.items())} {token} {get_strategy_versions(names)}"
