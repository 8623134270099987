"""Shows runs, figures and comparisons in a notebook, without Streamlit or network access."""

import html
from dataclasses import MISSING, dataclass, fields, is_dataclass, replace
from functools import cached_property
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
lazy import joblib
lazy from matplotlib.figure import Figure

from dtrust_core import InputError, Run
from dtrust_core.datasets import BUNDLED_TITLES, load_bundled
from dtrust_core.simulation import Dataset
from dtrust_ui.animation import theme
from dtrust_ui.animation.serialization import serialize_animations
from dtrust_ui.controls.declarations import resolve_values
from dtrust_ui.demos.common.caches import LruCaches
from dtrust_ui.demos.common.caption_text import format_count
from dtrust_ui.demos.common.layer_builder import LayerBuilder
from dtrust_ui.demos.common.projected_dataset import ProjectedDataset
from dtrust_ui.demos.common.run_animation import build_run_animation
from dtrust_ui.demos.common.side_by_side import SIDES
from dtrust_ui.demos.common.source_text import format_source
from dtrust_ui.figure_files import get_file_format, write_figure
from dtrust_ui.renderers.canvas.export import (
    build_player_html,
)
from dtrust_ui.renderers.matplotlib.content import IMAGE_FORMATS, FigureContent
from dtrust_ui.renderers.matplotlib.encoding import build_figure, get_page_size
lazy from dtrust_core.experiments import Results, Summary
lazy from dtrust_ui.comparison.charts import NotebookFigure, build_learning_curve_chart
lazy from dtrust_ui.demos.registry import DEMOS, FIGURES

MAX_STEPS = 500  # a longer run is subsampled evenly
MAX_HEATMAP_VALUES = 20_000_000  # steps × pool size
_caches = LruCaches()


def show(first: Any, second: Run | None = None, **settings: Any) -> Any:
    """Return a `NotebookAnimation` of the run `first`, beside the run `second` if given.

    Two runs must be on the same data, and are aligned by their query counts. `first` can also be:

    - the name of a figure or of a demo's page. `settings` are its controls, by their keys in URLs;
      write `lambda_` for "lambda".
    - the `Results` or `Summary` of an experiment, for a Plotly figure of its learning curves.
    """
    if isinstance(first, str) and second is None:
        return _build_demo_animation(first, settings)
    if settings:
        raise InputError(f"only a figure's name takes settings, got {', '.join(settings)}")
    if isinstance(first, Run) and isinstance(second, Run | None):
        return _build_animation([first] if second is None else [first, second])
    if not isinstance(first, Results | Summary) or second is not None:
        types = " and ".join(type(value).__name__ for value in (first, second) if value is not None)
        raise InputError(f"show takes one or two runs, a Summary or a figure's name, not {types}")
    summary = Summary(first) if isinstance(first, Results) else first
    line_styles = theme.assign_line_styles(summary.experiment.variants)
    figure = NotebookFigure(build_learning_curve_chart(summary, line_styles, False, False))
    return figure.update_layout(template="plotly_white")


@dataclass(frozen=True, repr=False)
class NotebookAnimation:
    """An animation that plays as a cell's result, or through IPython's `display`."""

    title: str
    content: FigureContent
    initial_step: int = 0

    @property
    def step_count(self) -> int:
        """The number of steps after the first frame."""
        return self.content.step_count - 1

    @cached_property
    def payload(self) -> bytes:
        return serialize_animations(self.content.animation)

    def __repr__(self) -> str:
        return f"Animation({self.title}: {format_count(self.step_count, 'step')})"

    def _repr_html_(self) -> str:
        page = build_player_html(self.payload, self.title, self.initial_step)
        # The iframe isolates the player's shortcuts and CSS from the notebook's.
        return (
            f'<div><iframe title="{html.escape(self.title)}" '
            'allow="fullscreen" style="width: 100%; height: 640px; border: 0" '
            f'srcdoc="{html.escape(page)}"></iframe></div>'
        )

    def to_figure(
        self,
        step: int | None = None,
        *,
        panel: str | int | None = None,
        size: str = "column",
        footer: bool = True,
    ) -> Figure:
        """Return one step as a Matplotlib figure. `save` describes the parameters."""
        return build_figure(self._select_content(step, panel, footer), get_page_size(size, "pdf"))

    def save(
        self,
        path: str | PathLike[str],
        step: int | None = None,
        *,
        panel: str | int | None = None,
        size: str | None = None,
        footer: bool = True,
    ) -> None:
        """Write one step as .svg, .pdf or .png, or all steps as .mp4, .gif or offline .html.

        Args:
            path: Its extension selects the format. Any other raises InputError.
            step: By default a run's last step, or the step at which a figure opens.
            panel: The only panel or chart to draw: its number from 1, or its key.
            size: "column" (the default for SVG and PDF), "page" or "slide".
            footer: Whether to write the data, settings and step, and on a slide the caption.
        """
        if step is None and get_file_format(Path(path)) not in IMAGE_FORMATS:
            step = self.initial_step
        write_figure(self._select_content(step, panel, footer), self.title, Path(path), size)

    def _select_content(
        self, step: int | None, panel: str | int | None, footer: bool
    ) -> FigureContent:
        content = self.content if step is None else replace(self.content, step=step)
        return (content if footer else content.remove_footer()).select_panel(panel)


def _build_demo_animation(name: str, settings: dict[str, Any]) -> NotebookAnimation:
    demos = DEMOS | FIGURES
    if name not in demos:
        raise InputError(f"there is no figure {name!r}: choose from {', '.join(demos)}")
    given = {
        key.removesuffix("_"): value.item() if isinstance(value, np.generic) else value
        for key, value in settings.items()
    }
    demo = demos[name]
    values = resolve_values(demo.form, given)
    animation = demo.build(values).animation
    step = min(demo.initial_step, len(animation.captions) - 1)
    content = FigureContent(animation, format_source(demo, name, values), step)
    return NotebookAnimation(demo.title or name, content, step)


def _build_animation(runs: list[Run]) -> NotebookAnimation:
    query_counts, data = _select_query_counts(runs), _prepare_dataset(runs[0].data)
    builders = {}
    for side, run in zip(SIDES, runs, strict=False):
        if not _has_same_samples(run.data, runs[0].data):
            raise InputError(
                "first and second must have the same X and y, got different data: "
                f"{runs[0].data!r} and {run.data!r}. Show each run separately"
            )
        step_indices = np.searchsorted(run.query_counts, query_counts, "right") - 1
        builders[side] = LayerBuilder(data, run, step_indices=step_indices.tolist())
    animation, _ = build_run_animation(builders)
    if any(len(query_counts) != len(run.steps) for run in runs):
        labels = [format_count(count, "query", "queries") for count in query_counts]
        animation = replace(animation, step_labels=labels)
    title = " and ".join(run.strategy.title for run in runs)
    size = "{:,} rows, {:,} features".format(*runs[0].data.X.shape)
    source = " · ".join(filter(None, [runs[0].data.title, size, *map(_format_run_settings, runs)]))
    return NotebookAnimation(title, FigureContent(animation, source, len(query_counts) - 1))


def _format_run_settings(run: Run) -> str:
    """Name the strategy, C, and each other number or option that is not its default."""
    settings = {"C": run.svm.C} | {
        field.name: value
        for parameters in (run.svm, run.strategy)
        if is_dataclass(parameters)
        for field in fields(parameters)
        if isinstance(value := getattr(parameters, field.name), Real | str)
        and field.default not in (value, MISSING)
    }
    assignments = (f"{name} = {value}" for name, value in settings.items())
    return f"{run.strategy.title}: {', '.join(assignments)}"


def _select_query_counts(runs: list[Run]) -> np.ndarray:
    """Return the query count of each frame: the steps of any run, once all runs have a label."""
    counts = np.unique(np.concatenate([run.query_counts for run in runs]))
    for run in runs:
        labelled_counts = run.query_counts[run.query_counts + len(run.initial) > 0]
        if not len(labelled_counts):
            raise InputError(f"a run must have at least one label, got no labels in {run!r}")
        counts = counts[counts >= labelled_counts[0]]
    max_steps = min(MAX_STEPS, MAX_HEATMAP_VALUES // max(len(run.pool) for run in runs))
    frame_count = min(len(counts), max(max_steps + 1, 2))
    return counts[np.linspace(0, len(counts) - 1, frame_count).round().astype(int)]


def _prepare_dataset(data: Dataset) -> Dataset:
    """Return `data` with dense 2D coordinates: its two features, or else a projection."""
    if len(data.class_names) < 2:
        raise InputError(f"a run's data must have at least two classes, got {data.class_names}")
    if data.X.shape[1] != 2:
        is_bundled = any(
            data.title == title and _has_same_samples(data, load_bundled(name))
            for name, title in BUNDLED_TITLES.items()
        )
        projected = ProjectedDataset.from_dataset(data, is_public=is_bundled)
        # Runs on equal data share one projection, whose embedding takes seconds.
        key = joblib.hash((data.X, data.y), "sha1")
        shared = _caches.get_or_build("projections", key, lambda: projected.projection, 2)
        return replace(projected, projection=shared)
    return replace(data, X=data.X.toarray()) if sparse.issparse(data.X) else data


def _has_same_samples(first: Dataset, second: Dataset) -> bool:
    return (
        first.X.shape == second.X.shape
        and np.array_equal(first.y, second.y)
        and (first.X is second.X or not abs(first.X - second.X).max())
    )
