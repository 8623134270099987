"""The Parameters page."""

from urllib.parse import parse_qs, urlsplit

import pandas as pd
import pytest

from dtrust_core.experiments import run
from dtrust_ui.comparison import sweep
from dtrust_ui.controls.declarations import resolve_values
lazy from benchmarks.browser import follow_link

CASES = [(name, key) for name, method in sweep.METHODS.items() for key in method.parameter_keys]


def build_sweep(**given):
    return sweep.ParameterSweep(resolve_values(sweep.declare_controls, given))


@pytest.mark.parametrize(("method_name", "key"), CASES)
def test_every_selectable_value_is_valid_in_the_demo(method_name, key):
    control = sweep.build_values_control(key)
    assert set(control.default) <= set(control.options)
    for value in control.options:
        assert resolve_values(sweep.METHODS[method_name].demo.form, {key: value})[key] == value


@pytest.mark.parametrize(
    "given",
    [
        {"sweep": "lambda", "against": "C", "overlap": 2.0, "majority": 40, "batch": 2},
        {"method": "Hinted SVM", "data": "wine", "epsilon": 0.3},
    ],
)
def test_swept_run_equals_the_demo_run(given):
    parameter_sweep = build_sweep(**given, seed=3, budget=12)
    trials = run(parameter_sweep.build_experiment()).trials
    for name, values in list(parameter_sweep.run_values.items())[::4]:
        metrics = parameter_sweep.method.demo.build(values).metrics
        expected = metrics["accuracy" if "accuracy" in metrics else "right_accuracy"]
        assert 100 * trials[name][3].scores.accuracy == pytest.approx(expected)
    assert len({tuple(by_seed[3].labelled_indices) for by_seed in trials.values()}) > 1


def test_baseline_is_the_value_nearest_the_demo_default():
    experiment = build_sweep(sweep="C", C_values=[100.0, 0.1, 7.0]).build_experiment()
    assert experiment.baseline == "C = 7"


def test_empty_value_list_raises():
    with pytest.raises(ValueError, match="at least one value of η"):
        build_sweep(eta_values=[])


def wait_for_demo(page, expected_path):
    """Wait until the player has painted, and return the URL's query parameters."""
    page.wait_for_selector("[data-testid=dtrust-player][data-run]")
    url = urlsplit(page.url)
    assert url.path == expected_path
    return {key: values[0] for key, values in parse_qs(url.query).items()}


def click_marker(page, trace_index, point_index, x_offset=0):
    traces = page.locator(".st-key-sweep-picture .scatterlayer .trace")
    box = traces.nth(trace_index).locator(".point").nth(point_index).bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2 + x_offset, box["y"] + box["height"] / 2, delay=50)


def download_csv(page, label):
    with page.expect_download() as download:
        page.get_by_role("button", name=label).click()
    return pd.read_csv(download.value.path())


def test_clicking_a_curve_opens_that_run(open_page):
    page = open_page("Parameters?budget=40&seed=2&eta_values=1&eta_values=6")
    curves = download_csv(page, "Curves (CSV)").pivot(index="queries", columns="name")["accuracy"]
    click_marker(page, 1, int((curves["η = 6"] - curves["η = 1"]).abs().iloc[:-1].idxmax()))
    assert wait_for_demo(page, "/D-TRUST") == {"budget": "40", "seed": "2", "eta": "6"}


def test_clicking_a_cell_opens_that_run_and_returning_restores_the_heatmap(open_page):
    page = open_page("Parameters?budget=20&against=C+·+cost+of+a+margin+error")
    click_marker(page, 0, 8, x_offset=60)
    assert wait_for_demo(page, "/D-TRUST") == {"budget": "20", "eta": "3", "C": "1"}
    follow_link(page, "Parameters")
    page.locator(".st-key-sweep-picture .hm").wait_for()
    click_marker(page, 0, 0)
    assert wait_for_demo(page, "/D-TRUST") == {"budget": "20", "eta": "1", "C": "0.1"}
    page.go_back()
    page.locator(".st-key-sweep-picture .hm").wait_for()
    assert "budget=20" in page.url


def test_keyboard_opens_a_run(open_page):
    page = open_page("Parameters?method=Hinted+SVM&budget=5", loads_plotly=False)
    menu = page.get_by_role("combobox", name="Run")
    menu.fill("0.001")
    page.get_by_role("option", name="Cₕ = 0.001").wait_for()
    menu.press("ArrowDown")
    menu.press("Enter")
    page.get_by_role("button", name="in the player").press(" ")  # a second Enter is a double press
    assert wait_for_demo(page, "/Hinted_SVM") == {"budget": "5", "c_hint": "0.001"}
