"""What the demos say about pinned runs, probed points and classes."""

import re
from ast import literal_eval

import numpy as np
import pytest
from demo_helpers import build_result
from playwright.sync_api import expect

from benchmarks.browser import wait_for_player
from dtrust_ui.controls.declarations import resolve_values
from dtrust_ui.demos.common import runs
from dtrust_ui.demos.common.base import ALL_STEPS
from dtrust_ui.demos.common.pinned import build_pinned_result
from dtrust_ui.demos.common.settings import DataSettings
from dtrust_ui.demos.dtrust.demo import DTRUST
from dtrust_ui.demos.game.demo import GAME
from dtrust_ui.demos.loss_bounds.demo import BOUNDS
from dtrust_ui.demos.registry import DEMOS
from dtrust_ui.user_data.drawing import Drawing


def build_pinned(demo, pinned, current):
    pinned, current = (resolve_values(demo.form, given) for given in (pinned, current))
    return build_pinned_result(demo, pinned, current, demo.build, ALL_STEPS)


@pytest.mark.parametrize(
    ("chart", "name", "metric"), [("rivals", "η threshold", "threshold"), ("weights", "γ", "gamma")]
)
def test_pinned_chart_has_the_reference_line_of_each_run(chart, name, metric):
    given = {"pinned": {"eta": 2.5, "gamma": 2.0, "budget": 8}, "now": {"budget": 8}}
    result = build_pinned(DTRUST, given["pinned"], given["now"] | {"chart": chart})
    series = {line.name: line for line in result.animation.charts[0].series}
    for run_name, values in given.items():
        expected = build_result(DTRUST, **values).metrics[metric]
        assert series[f"{name}, {run_name}"].y.tolist() == expected
    assert len({(line.colour, line.kind) for line in series.values()}) == 4


def test_chart_of_only_the_current_run_says_so():
    charts = build_pinned(BOUNDS, {}, {"C": 0.1}).animation.charts
    assert [chart.title[:5] for chart in charts] == ["Now ·"] * 2


def test_pinned_csv_and_script_hold_both_runs(capsys):
    given = {"budget": 4}, {"budget": 6, "seed": 1}
    result = build_pinned(DTRUST, given[1], given[0])
    current, pinned = (build_result(DTRUST, **values).table for values in given)
    assert result.table == {
        **{heading: [*column, "", ""] for heading, column in current.items()},
        **{f"pinned: {heading}": column for heading, column in pinned.items()},
    }
    exec(result.script, {})
    printed = map(literal_eval, re.findall(r"queries: (.*)", capsys.readouterr().out))
    assert [*printed] == [[*map(int, table["next rows"][:-1])] for table in (current, pinned)]


def test_probe_shows_every_term_of_f_rank():
    for card in build_result(DTRUST, classes=6, budget=10, phases="rank").animation.cards[:-1]:
        terms, total = re.search(r"parts (.*?) = <b>(.*?)</b>", card).groups()
        assert len(terms.split(" + ")) == 6
        assert sum(map(float, terms.split(" + "))) == pytest.approx(float(total), 0.01, 1e-3)


def test_probe_says_from_which_step_its_point_is_labelled():
    pool = runs.load_dataset(DataSettings.from_values(resolve_values(DTRUST.form, {}))).pool
    table = build_result(DTRUST, budget=4).table
    pool_index = pool.tolist().index(int(table["next rows"][2]))
    cards = build_result(DTRUST, budget=4, probe=str(pool_index)).animation.cards
    expected = f"Already labelled</b> as class {table['their labels'][2]}"
    assert [expected in card for card in cards] == [False, False, False, True, True]


def test_legend_names_the_class_whose_support_vectors_are_ringed():
    legend = build_result(DTRUST, budget=1, support=1).animation.legend
    assert any("support vector of B against the rest" in label for label, _ in legend)
    label, style = build_result(DEMOS["Margins"], classes=3, problem=1).animation.legend[-1]
    assert "support vector" in label and style.stroke == "class1"


@pytest.mark.parametrize("demo", [*DEMOS.values(), GAME], ids=[*DEMOS, "Game"])
def test_drawn_classes_keep_their_colours_when_a_letter_is_unused(demo):
    xy = np.random.default_rng(0).normal(size=(40, 2))
    user_data = Drawing(xy, np.where(xy[:, 0] > 0, 3, 1)).dataset
    animation = build_result(demo, user_data, data="own").animation
    styles = [style for _, style in animation.legend]
    styles += [layer.style for panel in animation.panels for layer in panel.scatters]
    heatmap_colours = [panel.heatmap.colours for panel in animation.panels]
    text = f"{styles} {heatmap_colours} {animation.cards}"
    text += str(animation.strip_plot and animation.strip_plot.colours)
    assert set(re.findall(r"(?:class|wash|tint)(\d)", text)) == {"1", "3"}


@pytest.mark.parametrize("name", ["Margins", "D-TRUST", "Hinted SVM", "Side by side"])
def test_without_an_offset_every_linear_boundary_passes_through_the_origin(name):
    given = {"data": "far-cluster", "kernel": "linear", "fit_intercept": False}
    result = build_result(DEMOS[name], **given, **({} if name == "Margins" else {"budget": 6}))
    assert "fit_intercept=False" in result.script
    for panel in result.animation.panels:
        for line in (line for line in panel.lines if line.key.endswith("boundary")):
            xy = line.xy[line.offsets[-2] :]
            singular_values = np.linalg.svdvals(xy[np.isfinite(xy[:, 0])])
            assert singular_values[1] < 1e-3 * singular_values[0]


def test_page_opens_with_four_sliders_unless_its_url_sets_a_detail(open_page):
    page = open_page("D-TRUST?budget=5&step=2")
    player = wait_for_player(page)
    controls, charts = player.locator(".dt-control:visible"), player.locator(".dt-chart:visible")
    expect(controls).to_have_count(4)
    expect(charts).to_have_count(0)
    assert player.locator(".dt-caption").inner_text().count(".") == 1
    player.get_by_role("button", name="More").click()
    expect(controls).to_have_count(10)
    expect(charts).to_have_count(3)
    page.goto(f"{page.url}&chart=weights")
    expect(player.get_by_text("Weights in")).to_be_visible()
