"""Combines a pinned run and the current run into one animation."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from dtrust_ui.animation.model import Chart, Panel, Series, SeriesKind
from dtrust_ui.controls.declarations import ControlValues, resolve_values, resolve_with_errors
from dtrust_ui.controls.url import build_query_params
from dtrust_ui.demos.common.base import ALL_STEPS, BuildOptions, Demo, DemoResult
from dtrust_ui.demos.common.caption_text import format_count
from dtrust_ui.demos.common.user_dataset import UserDataset

PINNED_SERIES_KINDS: tuple[SeriesKind, ...] = ("thin", "dashed")


def build_pinned_result(
    demo: Demo,
    pinned_values: ControlValues,
    values: ControlValues,
    build: Callable[[ControlValues, BuildOptions], DemoResult],
    options: BuildOptions,
    user_data: UserDataset | None = None,
) -> DemoResult:
    """Show the same panels of both runs, aligned by query count and titled with what differs.

    `build` returns the result of one run. View controls take their current `values` in both.
    """
    form = partial(demo.form, user_data=user_data)
    # A control that is at its default in both runs differs only because another control does.
    explicit_keys = build_query_params(pinned_values, form) | build_query_params(values, form)
    changed = {
        control.key: control
        for control in form(values)
        if control.key in explicit_keys.keys() & pinned_values.keys()
        and pinned_values[control.key] != values[control.key]
    }
    defaults = resolve_values(form, {})
    values = dict(values) | {
        key: value
        for key, value in demo.pinned_defaults.items()
        if values[key] == defaults[key] and key not in changed
    }
    view_values = {control.key: values[control.key] for control in form(values) if control.is_view}
    pinned_values, _ = resolve_with_errors(form, {**pinned_values, **view_values})

    current, pinned = build(values, options), build(pinned_values, ALL_STEPS)
    step_indices = [bisect_right(pinned.query_counts, count) - 1 for count in current.query_counts]
    pinned_query_counts = [pinned.query_counts[index] for index in step_indices]
    if options.step is not None and step_indices:
        options, step_indices = options._replace(step=step_indices[0]), []
    if options != ALL_STEPS:
        pinned = build(pinned_values, options)
    panel_indices = sorted(
        {control.panel_index for control in changed.values() if control.panel_index is not None}
        or {current.main_panel_index}
    )

    def select_panels(prefix: str, run_values: ControlValues, result: DemoResult) -> list[Panel]:
        assignments = [
            control.format_assignment(run_values[key])
            for key, control in changed.items()
            if not control.is_view
        ]
        return [
            replace(panel, title=" · ".join([prefix, *assignments, panel.title]))
            for panel in (result.animation.panels[index] for index in panel_indices)
        ]

    pinned_panels = select_panels("Pinned", pinned_values, pinned)
    pinned_charts = {chart.key: chart for chart in pinned.animation.charts}
    animation = replace(
        current.animation,
        panels=[replace(panel, step_indices=step_indices, handles=()) for panel in pinned_panels]
        + select_panels("Now", values, current),
        charts=[
            _add_pinned_series(chart, pinned_charts.get(chart.key), panel_indices, step_indices)
            for chart in current.animation.charts
        ],
        captions=_format_captions(current, pinned_query_counts, panel_indices),
        strip_plot=None,  # it holds one run
        thumbnail_rows=[
            row
            for row in current.animation.thumbnail_rows
            if row.panel_index in (None, *panel_indices)
        ],
    )
    return replace(
        current,
        animation=animation,
        table=_join_tables(current.table, pinned.table),
        script=current.script and _join_scripts(current.script, pinned.script),
    )


def _join_tables(current: Mapping[str, Any], pinned: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Append the pinned run's columns, as "pinned: heading". Shorter columns end in blanks."""
    columns = {**current, **{f"pinned: {heading}": column for heading, column in pinned.items()}}
    row_count = max(map(len, columns.values()), default=0)
    return {
        heading: [*column, *[""] * (row_count - len(column))] for heading, column in columns.items()
    }


def _join_scripts(current: str, pinned: str | None) -> str:
    """Append the pinned run's script, without its one-line docstring."""
    if pinned is None:
        return f"{current}\n# The pinned run is omitted: it needs your own data or strategy.\n"
    return f'{current}\nprint("The pinned run:")\n{pinned.partition("\n")[2]}'


def _format_captions(
    current: DemoResult, pinned_query_counts: list[int], panel_indices: list[int]
) -> list[str]:
    captions = current.animation.captions
    if current.panel_captions:
        by_step = zip(*(current.panel_captions[index] for index in panel_indices), strict=True)
        side = ("left", "right")[panel_indices[0]]
        note = f" <i>Each run's {side} picture is shown.</i>" if len(panel_indices) == 1 else ""
        captions = ["<br>".join(lines) + note for lines in by_step]
    captions = [f"<b>Now:</b> {caption}" for caption in captions]
    for index, count in enumerate(current.query_counts):
        if count != pinned_query_counts[index]:
            queries = format_count(pinned_query_counts[index], "query", "queries")
            captions[index] += f" <i>The pinned run has made {queries}, and this one {count}.</i>"
    return captions


def _add_pinned_series(
    chart: Chart, pinned_chart: Chart | None, panel_indices: list[int], step_indices: list[int]
) -> Chart:
    """Return `chart` with both runs' series for `panel_indices`, and both runs' reference lines.

    A chart that cannot hold both runs is titled as the current one's.
    """
    if pinned_chart is None or not chart.follows_step:
        return replace(chart, title=f"Now · {chart.title}")

    def select_series(series: Sequence[Series]) -> list[Series]:
        return [line for line in series if line.panel_index in panel_indices] or [series[0]]

    def select_references(series: Sequence[Series]) -> list[Series]:
        return [line for line in series[1:] if line.kind == "dashed" and line.panel_index is None]

    def mark_current(line: Series) -> Series:
        return replace(line, name=f"{line.name}, now")

    def mark_pinned(line: Series, kind: SeriesKind = "dashed") -> Series:
        name = f"{line.name}, pinned"
        return replace(line, name=name, colour="ink", kind=kind, step_indices=step_indices)

    current = select_series(chart.series)
    series = [
        *map(mark_current, current),
        *map(mark_pinned, select_series(pinned_chart.series), PINNED_SERIES_KINDS, strict=False),
        *(
            mark_current(replace(line, colour=current[0].colour))
            for line in select_references(chart.series)
        ),
        *map(mark_pinned, select_references(pinned_chart.series)),
    ]
    return replace(chart, series=series)
