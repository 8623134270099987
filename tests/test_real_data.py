"""Demos on data with many features, and the D-TRUST demo's charts and stall notes."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from demo_helpers import build_result, run_dtrust
from scipy import sparse, stats
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, make_classification
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from test_layers import sample_values

from dtrust_core import SVM, DTrust, projection
from dtrust_core.datasets import load_bundled
from dtrust_core.scenes import make_scene
from dtrust_core.tables import prepare, read_table
from dtrust_ui.controls.declarations import resolve_values
from dtrust_ui.controls.player_controls import apply_player_changes
from dtrust_ui.demos.common.base import BuildOptions
from dtrust_ui.demos.common.user_dataset import UserDataset
from dtrust_ui.demos.dtrust.demo import DTRUST
from dtrust_ui.demos.registry import DEMOS
from dtrust_ui.user_data.file_plot import project_file


def compute_knn_accuracy(xy, y):
    return cross_val_score(KNeighborsClassifier(), xy, y).mean()


def decode_digit_images(animation):
    return animation.images.reshape(-1, 64) / 255 * 16


def test_digits_are_learned_on_all_features_and_projected_with_separated_classes():
    result, dataset = build_result(DTRUST, data="digits"), load_bundled("digits")
    length_scale = SVM().build_kernel(dataset.X).length_scale
    run = dataset.run(DTrust(1.2, 2, turning_point=5), SVM(length_scale=length_scale))
    assert result.table["next rows"][:-1] == list(map(str, run.queries))
    heatmap = result.animation.panels[0].heatmap
    assert heatmap.is_on_points and heatmap.codes.shape == (101, len(run.pool))
    assert compute_knn_accuracy(heatmap.points, dataset.y[run.pool]) > 0.95
    assert build_result(DTRUST, data="digits", space="plane").metrics["accuracy"][-1] < 70


def test_discovery_queries_atypical_digits_and_ranking_ambiguous_ones():
    animation, digits = build_result(DTRUST, data="digits").animation, load_digits()
    distances = cdist(digits.data, digits.data) + np.diag(np.full(len(digits.data), np.inf))
    same_class = digits.target[:, None] == digits.target
    within_class, between_classes = (
        np.sort(np.where(mask, distances, np.inf))[:, :5].mean(axis=1)
        for mask in (same_class, ~same_class)
    )
    atypicality, ambiguity = (
        stats.rankdata(values) / len(values)
        for values in (within_class, within_class / between_classes)
    )
    images = decode_digit_images(animation)
    discovered, ranked = (
        cdist(images[[item.image_index for item in row.thumbnails]], digits.data).argmin(axis=1)
        for row in animation.thumbnail_rows
    )
    assert len(discovered) + len(ranked) == 100
    assert atypicality[discovered].mean() > max(0.75, atypicality[ranked].mean())
    assert ambiguity[ranked].mean() > max(0.65, ambiguity[discovered].mean())


def test_default_follows_the_data_unless_overridden():
    values = resolve_values(DTRUST.form, {})
    assert apply_player_changes(DTRUST.form, values, {"data": "Digits"})["eta"] == 1.2
    assert apply_player_changes(DTRUST.form, values | {"eta": 3.0}, {"data": "Digits"})["eta"] == 3


@pytest.mark.parametrize("page_name", ["D-TRUST", "Hinted SVM", "Side by side"])
def test_uploaded_pixel_table_is_shown_as_images(page_name):
    digits = load_digits()
    dataframe = pd.DataFrame(digits.data[:150]).add_prefix("p").assign(label=digits.target[:150])
    prepared = prepare(read_table(dataframe.to_csv(index=False).encode(), "d.csv"), "label")

    def build_animation(axis_columns):
        user_data = project_file("d.csv", prepared, axis_columns)[1]
        return build_result(DEMOS[page_name], user_data, data="own", budget=5).animation

    animation = build_animation(())
    assert "all 64 features" in animation.captions[0]
    assert cdist(decode_digit_images(animation), digits.data).min(axis=1).max() < 0.5
    assert not build_animation((20, 28)).panels[0].heatmap.is_on_points


@pytest.mark.parametrize("is_sparse", [False, True])
def test_large_upload_is_projected_from_a_sample_despite_noise_features(is_sparse, monkeypatch):
    monkeypatch.setattr(projection, "MAX_EMBEDDED_ROWS", 300)
    X, y = make_classification(
        2400, 30, n_informative=4, n_classes=3, class_sep=2.5, random_state=1
    )
    user_data = UserDataset("big", sparse.csr_array(X) if is_sparse else X, y, X[:, :2], "", True)
    animation = build_result(DTRUST, user_data, data="own", budget=3).animation
    assert "from a sample" in animation.captions[0]
    assert compute_knn_accuracy(user_data.projected_dataset.projection.xy, y) > 0.8


@pytest.mark.parametrize("X", [np.zeros((6, 3)), np.eye(4), np.arange(12.0).reshape(4, 3) % 5])
def test_tiny_and_constant_tables_have_a_finite_projection(X):
    user_data = UserDataset("tiny", X, np.arange(len(X)) % 2, X[:, :2], "", True)
    assert np.isfinite(user_data.projected_dataset.projection.xy).all()


def test_phase_chart_averages_each_choice_of_phases_over_seeds():
    metrics = build_result(DTRUST, data="both-phases", budget=20, seed=7).metrics
    for phases in ("both", "discover", "rank"):
        strategy = DTrust(lambda0=2, turning_point=5, phases=phases)
        curves = [
            make_scene("both-phases", seed)
            .run(strategy, SVM(length_scale=1.2), 20, seed=seed)
            .accuracy
            for seed in range(20)
        ]
        assert metrics[f"mean_{phases}"] == pytest.approx(100 * np.mean(curves, axis=0))


def test_dual_chart_pairs_each_score_with_the_next_dual():
    values = resolve_values(DTRUST.form, {"chart": "duals", "batch": 3, "budget": 40})
    result = DTRUST.build(values, BuildOptions(include_point_values=True))
    pairs = [
        (
            result.animation.panels[1].heatmap.point_values[step_index, pool_index],
            next_step.model.duals[:, next_step.model.rows == pool_index].max(),
        )
        for step_index, (step, next_step) in enumerate(pairwise(run_dtrust(values).steps))
        for pool_index in step.picks
    ]
    assert result.metrics["correlation"][0] == pytest.approx(stats.spearmanr(pairs).statistic)


@pytest.mark.parametrize("seed", range(8))
def test_stall_notes_quote_correct_counts(seed):
    fixed = {"budget": 80, "majority": 150, "chart": "rivals", "C": 10.0, "kernel": "rbf"}
    fixed |= {"data": ["figure-1", "outliers"][seed % 2], "overlap": 1.0, "label_noise": 0.0}
    fixed |= {"repair_ranking": False, "repair_discovery": False, "phases": "both", "eta": 1.5}
    values = sample_values(DTRUST, seed, **fixed, length_scale=1.2, batch=1)
    dataset, result = run_dtrust(values).data, DTRUST.build(values)
    queries = np.array([int(row) for row in result.table["next rows"][:-1]])
    ranked, accuracy = np.array(result.table["phase"][:-1]) == "rank", result.metrics["accuracy"]
    for step, caption in enumerate(result.animation.captions):
        if "Stalled" in caption:
            assert accuracy[step] - accuracy[step - 20] < 1 + 1e-9
        for counts in re.findall(r"(\d+) of (\d+) ranked", caption):
            xy = dataset.X[queries[:step][ranked[:step]]]
            assert [*map(int, counts)] == [(cdist(xy, xy) < 1.2).sum(axis=1).max(), len(xy)]
        for count in re.findall(r"(\d+) of the last 20", caption):
            window = slice(step - 20, step)
            assert ((dataset.clusters[queries[window]] < 0) & ~ranked[window]).sum() == int(count)
