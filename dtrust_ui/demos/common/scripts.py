"""Python scripts that reproduce a page's result. User data and user strategies have none."""

from collections.abc import Sequence

from dtrust_core import SVM, Strategy
from dtrust_core.datasets import BUNDLED_TITLES
from dtrust_core.scenes import SCENES
from dtrust_core.strategies.function import FunctionStrategy
from dtrust_ui.demos.common.settings import DataSettings, RunSettings


def format_dataset_code(settings: DataSettings) -> str | None:
    """Return statements that assign the selected data set to `data`, or None for user data."""
    if settings.data in SCENES:
        keywords = "".join(f", {key}={value!r}" for key, value in settings.scene_changes.items())
        call = f"make_scene({settings.data!r}, seed={settings.seed}{keywords})"
        return f"from dtrust_core.scenes import make_scene\n\ndata = {call}"
    if settings.data in BUNDLED_TITLES:
        projection = "" if settings.space == "full" else ".on_plane()"
        call = f"load_bundled({settings.data!r}, seed={settings.seed}){projection}"
        return f"from dtrust_core.datasets import load_bundled\n\ndata = {call}"
    return None


def format_run_script(
    settings: RunSettings, svm: SVM, strategies: Sequence[Strategy | str], edit_code: str = ""
) -> str | None:
    """Return a script that runs each of `strategies` and prints its queries and accuracy.

    `edit_code` holds lines that change `data` first.
    """
    dataset_code = format_dataset_code(settings)
    if dataset_code is None or any(isinstance(item, FunctionStrategy) for item in strategies):
        return None
    class_names = sorted({type(item).__name__ for item in strategies if not isinstance(item, str)})
    keywords = f"budget={settings.budget}, batch_size={settings.batch}, seed={settings.seed}"
    return f'''"""Repeats a run from D-TRUST Lab."""

from threadpoolctl import threadpool_limits

from dtrust_core import {", ".join([*class_names, "SVM"])}
{dataset_code}
{edit_code}threadpool_limits(1)  # as the dashboard runs: other rounding can change a pick
svm = {svm!r}
for strategy in {list(strategies)!r}:
    run = data.run(strategy, svm, {keywords})
    print("queries:", run.queries.tolist())
    print("accuracy:", run.accuracy.round(4).tolist())
'''
