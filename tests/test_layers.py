"""Layers and captions agree with independently computed values, over seeded random settings."""

import random
import re
from collections import Counter

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from dtrust_ui.animation import theme
from dtrust_ui.animation.model import format_number
from dtrust_ui.controls.declarations import HiddenControl, resolve_values
from dtrust_ui.controls.player_controls import apply_player_changes
from dtrust_ui.demos.common import runs, support_vectors
from dtrust_ui.demos.common.base import ALL_STEPS, BuildOptions
from dtrust_ui.demos.common.heatmaps import build_score_heatmap
from dtrust_ui.demos.common.pinned import build_pinned_result
from dtrust_ui.demos.common.settings import DataSettings
from dtrust_ui.demos.dtrust.demo import DTRUST
from dtrust_ui.demos.dtrust.settings import DTrustSettings, build_strategy
from dtrust_ui.demos.hinted_svm.demo import HINTED_SVM
from dtrust_ui.demos.loss_bounds.demo import BOUNDS
from dtrust_ui.demos.margins import demo as margins
from dtrust_ui.demos.margins.demo import MARGINS
from dtrust_ui.demos.registry import DEMOS
from dtrust_ui.demos.side_by_side.demo import SIDE_BY_SIDE

SMALL_VALUE_RANGES = {
    "budget": range(5, 30),
    "majority": range(20, 90),
    "batch": (1, 1, 4),
    "minority": (0, 10),
    "chart": ("rivals", "duals", "weights"),
}
PAPER_VALUES = {
    "learner": False,
    "repair_discovery": False,
    "repair_ranking": False,
    "space": "plane",
}


def sample_values(demo, seed, **fixed):
    """Return a random value for each control of `demo`, except those given in `fixed`."""
    rng, settings = random.Random(seed), {}
    for control in demo.form(settings):
        values = [control.default] if isinstance(control, HiddenControl) else control.list_values()
        settings[control.key] = fixed.get(
            control.key, rng.choice(SMALL_VALUE_RANGES.get(control.key, values))
        )
    return settings


def build_animation(demo, options=ALL_STEPS, **values):
    return demo.build(resolve_values(demo.form, values), options).animation


def strip_image_indices(cards):
    return [re.sub(r"data-image=\d+", "", card) for card in cards]


def parse_number(text):
    return float(text.replace("−", "-"))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("name", ["D-TRUST", "Hinted SVM", "Side by side"])
def test_preview_equals_the_same_step_of_the_full_animation(name, seed):
    demo = DEMOS[name]
    settings = sample_values(demo, seed)
    full = demo.build(settings).animation
    last_index = len(full.captions) - 1
    for step in (0, last_index // 2, last_index, last_index + 3):
        preview, step_index = (
            demo.build(settings, BuildOptions(step)).animation,
            min(step, last_index),
        )
        assert preview.captions == [full.captions[step_index]]
        assert strip_image_indices(preview.cards) == strip_image_indices(
            full.cards[step_index : step_index + 1]
        )
        for actual, expected in zip(preview.charts, full.charts, strict=False):
            assert actual.format_readouts() == [
                [texts[step_index]] for texts in expected.format_readouts()
            ]
        for actual, expected in zip(preview.panels, full.panels, strict=True):
            code_errors = np.abs(
                actual.heatmap.codes[0].astype(int) - expected.heatmap.codes[step_index]
            )
            assert (code_errors > 2).mean() < 0.01


@pytest.mark.parametrize("step", [5, 100])
def test_preview_without_details_keeps_its_caption_and_has_no_charts(step):
    full, collapsed = (
        build_animation(DTRUST, BuildOptions(step, include_details=include_details))
        for include_details in (True, False)
    )
    assert ("Stalled" in full.captions[0]) == (step == 100)
    assert (collapsed.captions, collapsed.cards) == (full.captions, full.cards)
    assert full.charts
    assert not collapsed.charts


def test_margins_preview_equals_the_full_animation_at_the_same_c():
    full, preview = (
        build_animation(MARGINS, options, edits="-3") for options in (ALL_STEPS, BuildOptions(18))
    )
    assert preview.captions == [full.captions[18]]
    assert preview.panels[0].heatmap.levels[0] == pytest.approx(
        full.panels[0].heatmap.levels[18], 1e-3
    )


@pytest.mark.parametrize("seed", range(12))
def test_the_probe_and_the_caption_agree_with_the_equations(seed):
    settings = sample_values(
        DTRUST, seed, kernel="rbf", left="discover", right="rank", **PAPER_VALUES
    )
    data = runs.load_plane_dataset(DataSettings.from_values(settings))
    run_settings = DTrustSettings.from_values(settings)
    run = runs.run_strategy(data, build_strategy(run_settings), run_settings)
    animation = DTRUST.build(settings, BuildOptions(include_point_values=True)).animation
    X, y, class_names = data.X[run.pool], data.y[run.pool], data.class_names
    first_mean_dual = np.mean([a for a in run.steps[0].model.duals.flat if a])
    for index, (model, _, criterion, picks) in enumerate(run.steps[:-1]):
        k = np.exp(
            -(cdist(X[picks[:1]], X[model.rows])[0] ** 2) / 2 / settings["length_scale"] ** 2
        )
        D = np.array(
            [(model.duals[m] * k)[y[model.rows] == m].sum() for m in range(len(class_names))]
        )
        caption, card = animation.captions[index], animation.cards[index]
        for name, text in re.findall(r"<span>([^<]+)</span><i [^>]+></i><span>([^<]+)", card):
            assert parse_number(text) == pytest.approx(
                D[class_names.index(name)], rel=0.01, abs=1e-4
            )

        second, first = np.sort(D)[-2:]
        case = (
            "none"
            if first < first_mean_dual / 3
            else "conflict"
            if second >= first / 3
            else "one-sided"
        )
        assert f"data-case={case}>" in card
        assert ("no class has much" in caption) == (case == "none")
        for name in re.findall(r"class (\w+) has by far", caption):
            assert D[class_names.index(name)] > 3 * second
        for pair in re.findall(r"classes (\w+) and (\w+) have", caption):
            assert sorted(D[class_names.index(name)] for name in pair) == pytest.approx(
                [second, first]
            )

        scores = [panel.heatmap.point_values[index] for panel in animation.panels]
        totals = [parse_number(text) for text in re.findall(r"= <b>([^<]+)</b>", card)]
        assert totals == pytest.approx(
            [panel_scores[picks[0]] for panel_scores in scores], rel=0.01, abs=1e-4
        )
        unlabelled_scores = np.delete(scores[1] if criterion.is_ranking else -scores[0], model.rows)
        query_score = scores[1][picks[0]] if criterion.is_ranking else -scores[0][picks[0]]
        assert query_score >= unlabelled_scores.max() - 1e-6 * (1 + abs(query_score))
        assert ("higher F" in caption) == criterion.is_ranking
        assert (f"of the {len(picks)} marked" in caption) == (len(picks) > 1)
        if len(picks) > 1:
            counts = {name: int(n) for n, name in re.findall(r"(\d+) of class (\w+)", caption)}
            assert counts == Counter(class_names[m] for m in y[picks])


def test_default_run_covers_all_evidence_cases_and_probe_is_selectable():
    assert len(set(re.findall(r"data-case=([\w-]+)", "".join(build_animation(DTRUST).cards)))) == 3
    probed = build_animation(DTRUST, probe="100", budget=5)
    data = runs.load_plane_dataset(DataSettings.from_values(resolve_values(DTRUST.form, {})))
    line_origins = [
        layer.line_origin for layer in probed.panels[0].scatters if layer.line_origin is not None
    ]
    assert np.allclose(line_origins, data.X[data.pool[100]], atol=1e-5)
    for invalid_probe in ("²", "-1", "99999", "9" * 5000):
        assert "Why this point" in build_animation(DTRUST, probe=invalid_probe, budget=1).cards[0]


@pytest.mark.parametrize("data", ["figure-1", "moons"])
def test_strip_plot_mean_and_ranking_bands_match_the_duals(data):
    animation = build_animation(DTRUST, data=data)
    mean, threshold = (series.y for series in animation.strip_plot.reference_lines.series)
    assert [row[row > 0].mean() for row in animation.strip_plot.values] == pytest.approx(
        mean, rel=1e-5
    )
    shaded = [any(a <= step < b for a, b in animation.bands) for step in range(100)]
    assert any(shaded)
    assert shaded == list(mean > threshold)[:-1]


def test_smallest_ring_exceeds_its_marker_and_dense_regions_get_an_inset():
    assert (
        support_vectors.compute_ring_scale(0) * theme.SUPPORT_VECTOR.radius
        > theme.build_initial_label_style(0).radius + 1.5
    )
    half_widths = build_animation(DTRUST).panels[1].inset[:, 2]
    assert half_widths[5] == 0 < half_widths[40]
    assert build_animation(DTRUST, data="checkerboard").panels[1].inset is None  # no empty corner


@pytest.mark.parametrize("demo", [DTRUST, HINTED_SVM, SIDE_BY_SIDE])
def test_hidden_true_classes_appear_only_in_the_answer_substep(demo):
    animation = build_animation(demo, learner=True, budget=5)
    assert not any("label: class" in caption for caption in animation.captions)
    assert all("label: class" in caption for caption in animation.substep_captions["answer"])
    for panel in animation.panels:
        assert [layer.style for layer in panel.scatters if layer.is_background] == [
            theme.UNKNOWN_CLASS
        ]


def test_retrain_captions_report_each_accuracy_change():
    result = DTRUST.build(resolve_values(DTRUST.form, {"budget": 30}))
    percentages = [f"{value:.0%}" for value in result.table["test accuracy"]]
    for old, new, caption in zip(
        percentages, percentages[1:], result.animation.substep_captions["retrain"][1:], strict=False
    ):
        verb = "stays" if old == new else "rises" if int(new[:-1]) > int(old[:-1]) else "falls"
        assert re.search(f"{verb} .*<b>{new}</b>", caption)


@pytest.mark.parametrize("data", ["figure-1", "wine"])
def test_retrain_caption_mentions_a_boundary_only_if_one_is_drawn(data):
    animation = build_animation(DTRUST, data=data, budget=1)
    assert ("boundary" in animation.substep_captions["retrain"][1]) == bool(
        animation.panels[0].lines
    )


def test_flat_field_has_flat_codes_and_score_colour_differs_from_class_colours():
    noise = np.random.default_rng(0).random(64 * 64)
    for field in (1e-9 * noise, 5 + 1e-4 * noise):
        assert np.ptp(build_score_heatmap("", [field], "high", "").codes) < 4
    assert np.ptp(build_score_heatmap("", [noise], "low", "").codes) == 255

    def parse_rgb(colour_names):
        return [list(bytes.fromhex(c[1:])) for name in colour_names for c in theme.COLOURS[name]]

    assert cdist(parse_rgb(["bright"]), parse_rgb(map(theme.get_class_colour, range(6)))).min() > 50


@pytest.mark.parametrize("seed", range(12))
def test_edit_caption_agrees_with_libsvm(seed):
    rng = random.Random(seed)
    values = {"classes": rng.choice([2, 5]), "majority": 20, "seed": seed}
    settings = resolve_values(MARGINS.form, values | {"kernel": rng.choice(["linear", "rbf"])})
    data = runs.load_plane_dataset(DataSettings.from_values(settings))
    X, y, removed_index = data.X[data.pool], data.y[data.pool], rng.randrange(len(data.pool))
    result = MARGINS.build(settings | {"edits": f"-{removed_index}"})
    for step in (6, 12, 16):
        svc = SVC(C=margins.COSTS[step], kernel=settings["kernel"], gamma=1 / 8, tol=1e-8)
        is_support = removed_index in svc.fit(X, y == 0).support_
        caption, effect = result.animation.captions[step], result.metrics["edit_effect"][step]
        assert ("is no support vector" in caption) == (not is_support)
        assert ("changed nothing" in caption) == (not is_support and effect < 1e-3)
        if (svc.dual_coef_**2 < svc.C**2).sum() > 0 and not is_support:
            assert effect < 1e-3


@pytest.mark.parametrize(
    ("demo", "key"), [(MARGINS, "edits"), (DTRUST, "probe")], ids=["Margins", "D-TRUST"]
)
def test_changing_the_data_clears_point_references(demo, key):
    settings = resolve_values(demo.form, {key: "3" if key == "probe" else "-3"})
    for texts in ({"seed": "1"}, {"majority": "50"}, {"data": "Moons"}):
        assert apply_player_changes(demo.form, settings, texts)[key] == ""
    assert apply_player_changes(demo.form, settings, {"length_scale": "3"})[key]


def build_pinned_animation(demo, pinned_values, current_values, options=ALL_STEPS):
    pinned_values, current_values = (
        resolve_values(demo.form, values) for values in (pinned_values, current_values)
    )
    return build_pinned_result(demo, pinned_values, current_values, demo.build, options).animation


@pytest.mark.parametrize(
    ("demo", "change", "panel"),
    [
        (DTRUST, {"left": "entropy"}, 0),
        (DTRUST, {"right": "class"}, 1),
        (SIDE_BY_SIDE, {"left": "random"}, 0),
        (BOUNDS, {"background": "decision"}, 0),
    ],
)
def test_pinned_view_shows_the_panel_of_the_changed_control(demo, change, panel):
    expected, actual = (
        build_animation(demo, **change).panels[panel],
        build_pinned_animation(demo, {}, change).panels[1],
    )
    assert actual.title.endswith(expected.title)
    assert np.array_equal(actual.heatmap.codes, expected.heatmap.codes)


def test_pinned_titles_list_every_changed_setting():
    animation = build_pinned_animation(
        DTRUST, {}, {"C": 1, "eta": 2.0, "data": "moons", "normalise": True}
    )
    assert animation.panels[1].title == (
        "Now · Data = Moons · C = 1 · η = 2 · Normalise the evidence on · Active score"
    )
    assert "Edits: 2" in build_pinned_animation(MARGINS, {}, {"edits": "-3 0,1,1"}).panels[1].title


def test_pinned_run_is_aligned_by_query_count():
    animation, unpinned = build_pinned_animation(DTRUST, {}, {"batch": 5}), build_animation(DTRUST)
    assert animation.panels[0].step_indices[4] == 20
    assert (
        animation.charts[1].format_readouts()[1][4] == unpinned.charts[1].format_readouts()[0][20]
    )
    preview = build_pinned_animation(DTRUST, {}, {"batch": 5}, BuildOptions(4))
    assert preview.charts[1].format_readouts()[1] == [unpinned.charts[1].format_readouts()[0][20]]
    assert (
        "has made 5 queries, and this one 7"
        in build_pinned_animation(DTRUST, {"batch": 5}, {}).captions[7]
    )


def test_the_printed_bound_appears_only_where_it_differs():
    def get_bar_names(animation):
        return [series.name for series in animation.charts[0].series]

    agreeing, differing = build_animation(BOUNDS), build_animation(BOUNDS, C=0.1)
    assert "forgets" not in agreeing.captions[0]
    assert [len(get_bar_names(animation)) for animation in (agreeing, differing)] == [3, 4]
    origin = build_animation(BOUNDS, kernel="linear", x=0.0, y=0.0)
    assert "infinite" in origin.captions[0]
    assert not re.search(r"\d{8}", origin.captions[0] + str(get_bar_names(origin)))
    assert format_number(np.inf) == "∞"
