"""Every demo, with each control at its limits and in random combinations."""

import random
import runpy
from ast import literal_eval
from copy import deepcopy

import numpy as np
import pytest
from demo_helpers import assert_no_raw_notation, build_result, list_test_values, run_dtrust

from dtrust_ui.controls.declarations import resolve_values
from dtrust_ui.demos.common import runs
from dtrust_ui.demos.common.grid import Grid
from dtrust_ui.demos.common.settings import DataSettings
from dtrust_ui.demos.dtrust.demo import DTRUST
from dtrust_ui.demos.game.demo import GAME
from dtrust_ui.demos.hinted_svm.demo import HINTED_SVM
from dtrust_ui.demos.registry import DEMOS

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def assert_drawable(result):
    assert all(result.animation.captions)
    assert not any("nan" in caption.split() for caption in result.animation.captions)
    for panel in result.animation.panels:
        assert any(scatter.radii.any() for scatter in panel.scatters)
        assert panel.title == "The data alone" or np.isfinite(panel.heatmap.levels).all()
    assert result.packed


@pytest.mark.parametrize("demo", DEMOS.values(), ids=DEMOS)
def test_each_control_at_its_limits(demo):
    defaults = resolve_values(demo.form, {})
    small_budget = {"budget": 8} if "budget" in defaults else {}
    assert_drawable(build_result(demo, **small_budget))
    for control in demo.form(defaults):
        for value in list_test_values(control):
            if value != (defaults | small_budget)[control.key]:
                assert_drawable(build_result(demo, **small_budget | {control.key: value}))


@pytest.mark.parametrize("demo", DEMOS.values(), ids=DEMOS)
def test_random_combinations(demo):
    rng = random.Random(0)
    for _ in range(12):
        values = {}
        for control in demo.form(values):
            is_slow = control.key in ("budget", "majority")  # their maxima are tested above
            values[control.key] = rng.choice(list_test_values(control)[: 2 if is_slow else None])
        result = demo.build(values)
        assert_drawable(result)
        assert_no_raw_notation(demo, values, result.animation)


@pytest.mark.parametrize("changes", [{"C": 1}, {"eta": 2.0}, {"lambda": 1.0}, {"gamma": 2.0}])
def test_each_main_slider_changes_the_default_run(changes):
    default_queries = build_result(DTRUST).table["next rows"]
    assert build_result(DTRUST, **changes).table["next rows"] != default_queries


def test_schedule_counts_queries_as_its_labels_say():
    values = resolve_values(DTRUST.form, {"batch": 5, "budget": 5})
    [slider] = (control for control in DTRUST.form(values) if control.key == "lambda_step")
    first, second = DTRUST.build(values).metrics["lam"]
    assert "per query" in slider.label and first - second == pytest.approx(5 * slider.default)


def test_heatmap_decodes_to_the_criterion_score():
    values = resolve_values(DTRUST.form, {"left": "active"})
    panel, run = DTRUST.build(values).animation.panels[0], run_dtrust(values)
    grid_view = run.view(Grid(panel.extent).points)
    for step, sign in [(3, -1), (60, 1)]:
        scores = sign * run.steps[step].criterion.score(grid_view)
        decoded = np.interp(
            panel.heatmap.codes[step].ravel(), range(0, 256, 3), panel.heatmap.levels[step]
        )
        assert decoded == pytest.approx(scores, abs=0.02 * np.ptp(scores))


def test_caption_reports_unreachable_ranking_and_projected_data():
    def get_first_caption(**given):
        return build_result(DTRUST, **given).animation.captions[0]

    assert "can never start" in get_first_caption(C=0.5)
    assert "can never start" not in get_first_caption()
    assert "projected to a plane" in get_first_caption(data="wine", space="plane")


def test_query_boundary_converges_to_the_decision_boundary_as_c_hint_falls():
    def compute_extent_gap(c_hint):
        panel = build_result(HINTED_SVM, c_hint=c_hint, budget=1).animation.panels[1]
        query_extent, decision_extent = (
            np.nanmax(np.abs(line.xy[: line.offsets[1], 0])) for line in panel.lines[-2:]
        )
        return abs(query_extent - decision_extent)

    gaps = [compute_extent_gap(c_hint) for c_hint in (0.01, 0.001, 0.0003, 0.0001, 0)]
    assert gaps == sorted(gaps, reverse=True)
    assert gaps[0] > 3
    assert gaps[-2] < 0.5
    assert gaps[-1] == 0


def test_hints_reduce_accuracy_on_the_decoys():
    by_seed = [build_result(HINTED_SVM, data="decoys", seed=seed).metrics for seed in range(10)]
    loss_count = sum(
        np.mean(metrics["right_accuracy"]) < np.mean(metrics["left_accuracy"])
        for metrics in by_seed
    )
    assert loss_count >= 8


def run_script(result, directory, capsys):
    (directory / "repeat.py").write_text(result.script, encoding="utf-8")
    runpy.run_path(str(directory / "repeat.py"))
    return capsys.readouterr().out


@pytest.mark.parametrize(
    ("page_name", "given", "column"),
    [
        ("D-TRUST", {"gamma": 1.0, "overlap": 1.3, "seed": 4, "batch": 3}, "next rows"),
        ("Hinted SVM", {"epsilon": 0.2, "seed": 2, "fit_intercept": False}, "right: next rows"),
        ("Side by side", {"data": "iris", "right": "random", "seed": 1}, "right: next rows"),
    ],
)
def test_script_reproduces_the_run(page_name, given, column, tmp_path, capsys):
    result = build_result(DEMOS[page_name], **given)
    queries_line = run_script(result, tmp_path, capsys).splitlines()[-2]
    expected = [int(row) for rows in result.table[column] for row in rows.split()]
    assert literal_eval(queries_line.removeprefix("queries: ")) == expected


def test_scripts_reproduce_the_sweep_and_the_bounds(tmp_path, capsys):
    sweep = build_result(DEMOS["Margins"], edits="-3")
    bounds = build_result(DEMOS["Loss bounds"], C=0.5)
    count = sweep.metrics["support_vectors"][12]
    assert f"C = 1.0 support vectors: [{count}, {count}]" in run_script(sweep, tmp_path, capsys)
    assert f"change={bounds.metrics['change'][0]}," in run_script(bounds, tmp_path, capsys)


def test_game_board_is_independent_of_the_hidden_labels(monkeypatch):
    values = resolve_values(GAME.form, {})
    expected = GAME.build(values).packed
    dataset = deepcopy(runs.load_plane_dataset(DataSettings.from_values(values)))
    hidden_indices = np.setdiff1d(np.arange(len(dataset.y)), [*dataset.initial, *dataset.test])
    dataset.X[hidden_indices] = np.random.default_rng(0).permutation(dataset.X[hidden_indices])
    monkeypatch.setattr(runs, "load_plane_dataset", lambda *_: dataset)
    assert GAME.build(values).packed == expected


def test_strategy_runs_the_same_in_its_demo_and_side_by_side():
    table = build_result(DEMOS["Side by side"], left="dtrust", right="alhs", budget=100).table
    assert table["left: next rows"] == build_result(DTRUST).table["next rows"]
    hinted = build_result(HINTED_SVM, data="figure-1", kernel="rbf", C=10.0, budget=100)
    assert table["right: next rows"] == hinted.table["right: next rows"]


@pytest.mark.parametrize("seed", range(5))
def test_chart_readouts_match_the_captions(seed):
    animation = build_result(DTRUST, seed=seed, budget=12).animation
    mean_duals, accuracies = (chart.format_readouts()[0] for chart in animation.charts)
    assert f"<b>{accuracies[-1]}</b>" in animation.captions[-1]
    for mean_dual, caption in zip(mean_duals, animation.captions[:-1], strict=False):
        assert mean_dual in caption or "never start" in caption


def test_game_ignores_invalid_picks():
    result = build_result(GAME, picks="7 7 x -1 99999 12")
    assert "13 labels left" in result.animation.captions[0]


@pytest.mark.parametrize("demo", DEMOS.values(), ids=DEMOS)
def test_lessons_can_select_every_part_by_key(demo):
    for given in {"data": "blobs", "kernel": "linear"}, {"data": "iris"}:
        animation = build_result(demo, **given).animation
        parts = [*animation.panels, *animation.charts]
        assert len({part.key for part in parts}) == len(parts) or demo is DEMOS["Margins"]
        for panel in animation.panels:
            parts += [panel.heatmap, *panel.lines, *panel.scatters]
        assert all(part.key for part in parts)


def test_class_names_are_not_symbols_and_keep_their_url_values():
    values = resolve_values(DTRUST.form, {"classes": 6})
    class_names = runs.load_dataset(DataSettings.from_values(values)).class_names
    assert len(set(class_names) - set("CDFGLRT")) == 6 and sorted(class_names) == [*class_names]
    choice = runs.build_class_choice(values, None)
    assert [choice.parse_url_values([f"Class {name}"]) for name in "ABCDEF"] == [*range(6)]
