"""The payload, its ticks, and the conversion of charts to panels."""

import runpy
import shutil
import subprocess
import zlib
from dataclasses import fields, replace

import numpy as np
import pytest
from conftest import skip_unless_ci

from benchmarks.client import split_payload
from benchmarks.server import ROOT
from dtrust_ui.animation import layers
from dtrust_ui.animation.charts import CURSOR_KEY, build_chart_panel, build_strip_panel
from dtrust_ui.animation.model import Animation, Axis, Chart, Panel, Series, StripPlot
from dtrust_ui.animation.serialization import serialize_animations
from dtrust_ui.animation.ticks import compute_ticks
from dtrust_ui.renderers.canvas.bundle import FRONTEND_DIRECTORY

ACCURACY = Series.from_values("run", [0, 1, 2], [0.5, 0.75, 1], "accent")
CHART = Chart("Accuracy", [ACCURACY], is_percent=True)


def decode_payload(animation):
    header, body = split_payload(zlib.decompress(serialize_animations(animation)))
    return header["animations"][0], body


def test_keys_are_field_names_and_every_plot_is_a_panel_with_ticks():
    panel = layers.build_panel("plot", (0, 1, 1, 100), [], (Axis(), Axis(scale="log")))
    animation, _ = decode_payload(Animation([panel], [""], charts=[CHART]))
    assert list(animation) == [field.name for field in fields(Animation)]
    for plot in animation["panels"] + animation["charts"]:
        assert list(plot) == [field.name for field in fields(Panel)]
        assert all(len(axis["ticks"]) >= 3 for axis in plot["axes"])


def test_each_converted_chart_keeps_its_own_arrays():
    charts = [Chart("", [replace(ACCURACY, y=ACCURACY.y + index)]) for index in range(50)]
    animation, body = decode_payload(Animation([], [""], charts=charts))
    offsets = [chart["lines"][0]["xy"]["offset"] for chart in animation["charts"]]
    first_values = [np.frombuffer(body, np.float32, 2, offset)[1] for offset in offsets]
    assert first_values == [index + 0.5 for index in range(50)]


@pytest.mark.parametrize(
    ("axis", "limits", "expected"),
    [
        (Axis(), (-0.15, 1.15), "0 0.2 0.4 0.6 0.8 1"),
        (Axis(), (0.3, -0.3), "−0.3 −0.2 −0.1 0 0.1 0.2 0.3"),
        (Axis(), (0, 3e-5), "0 5×10⁻⁶ 10⁻⁵ 1.5×10⁻⁵ 2×10⁻⁵ 2.5×10⁻⁵ 3×10⁻⁵"),
        (Axis(is_percent=True), (0.98, 1), "98% 98.5% 99% 99.5% 100%"),
        (Axis(scale="log"), (1e-4, 1), "10⁻⁴ 0.001 0.01 0.1 1"),
        (Axis(scale="log"), (1e-16, 1), "10⁻¹⁶ 10⁻¹⁴ 10⁻¹² 10⁻¹⁰ 10⁻⁸ 10⁻⁶ 10⁻⁴ 0.01 1"),
        (Axis(scale="log"), (1, 30), "1 2 5 10 20"),
        (Axis(scale="sqrt"), (0, 25), "0 1 4 9 16 25"),
    ],
)
def test_tick_labels(axis, limits, expected):
    assert " ".join(label for _, label in compute_ticks(axis, *limits)) == expected


@pytest.mark.parametrize("scale", ["linear", "log", "sqrt"])
def test_any_range_has_a_few_distinct_ticks_inside_it(scale):
    for low, ratio in 10 ** np.random.default_rng(0).uniform([-9, -3], [9, 9], (300, 2)):
        high = low * (1 + ratio)
        values, labels = zip(*compute_ticks(Axis(scale=scale), low, high), strict=True)
        assert 2 <= len(set(labels)) == len(values) <= 9
        assert values == pytest.approx(np.clip(values, low, high), abs=1e-5 * high)


def test_a_log_axis_rejects_a_limit_of_zero():
    with pytest.raises(ValueError, match=r"log axis .* low=0\.0"):
        compute_ticks(Axis(scale="log"), 0, 1)


def test_the_cursor_and_labels_follow_each_series_steps():
    pinned = replace(ACCURACY, name="pinned", step_indices=[0, 0, 2])
    panel = build_chart_panel(replace(CHART, series=[ACCURACY, pinned]))
    assert [layer.texts[1] for layer in panel.texts] == [["pinned: 50%"], ["run: 75%"]]
    assert [layer.xy[1, 0].tolist() for layer in panel.texts] == [[0, 0.5], [1, 0.75]]
    assert [[label for _, label in axis.ticks] for axis in panel.axes] == [
        ["0", "1", "2"],
        ["60%", "80%", "100%"],
    ]


def test_a_chart_of_one_step_has_only_cursor_layers():
    panel = build_chart_panel(Chart("", [Series.from_values("run", [4], [0.5], "accent")]))
    assert {layer.key for layer in [*panel.lines, *panel.scatters, *panel.texts]} == {CURSOR_KEY}


@pytest.mark.parametrize("y", [[], [0, 0], [2.5, 2.5], [np.nan, np.nan], [np.inf, 1], [0, 1e-300]])
@pytest.mark.parametrize("is_log", [False, True])
def test_degenerate_series_have_a_finite_extent(y, is_log):
    series = Series.from_values("", range(len(y)), y, "ink", "dots")
    chart = Chart("", [series], log_x=is_log, log_y=is_log, follows_step=False)
    left, right, bottom, top = extent = build_chart_panel(chart).extent
    assert np.isfinite(extent).all() and left < right and bottom < top


def test_strip_markers_are_linked_to_their_points_and_hidden_at_zero():
    values, xy = np.float32([[0, 2, 3]] * 3), np.float32([[1, 1], [2, 2], [3, 3]])
    strip = StripPlot("", "a", 4, values, xy, ["class0", "class1", "class0"], [], CHART)
    first, second = build_strip_panel(strip).scatters
    assert first.linked_xy.tolist() == [[1, 1], [3, 3]] and first.xy[0, :, 0].tolist() == [0, 3]
    assert (first.radii[0] > 0).tolist() == [False, True] and second.style.fill == "class1"


def test_a_renamed_field_fails_the_type_check(tmp_path, monkeypatch):
    compiler_path = ROOT / "node_modules/.bin/tsc"
    if not compiler_path.exists():
        skip_unless_ci("no TypeScript: run `npm ci`")
    directory = shutil.copytree(FRONTEND_DIRECTORY, tmp_path / FRONTEND_DIRECTORY.relative_to(ROOT))
    shutil.copy(ROOT / "tsconfig.json", tmp_path)
    annotations = dict(Axis.__annotations__)
    annotations["is_shown"] = annotations.pop("is_visible")
    monkeypatch.setattr(Axis, "__annotations__", annotations)
    runpy.run_path(ROOT / ".ci/payload_types.py")["write_types"](directory / "payload.d.ts")
    result = subprocess.run([compiler_path], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode
    assert "'is_visible' does not exist on type 'Axis'" in result.stdout
