"""The blind check: its interval, its advice, and that its answers are held out."""

from bisect import bisect_left

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import binomtest

from dtrust_core.labelling.blind_check import CheckResult, Proportion, draw_check_row, score_checks
from dtrust_core.labelling.job import Answer
from dtrust_core.labelling.table_learner import TableLearner


def build_trained_learner(seed, class_distance):
    """Return X, its true labels, a learner and 25 answers, for three Gaussian classes."""
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 3, 500)
    X, true_labels = (
        class_distance * np.eye(3, 4)[y] + rng.normal(size=(500, 4)),
        np.array(list("abc"))[y],
    )
    learner, answers = TableLearner(X, [None] * 500, seed=seed, batch_size=5), []
    for _ in range(5):
        answers += [
            Answer(row, true_labels[row])
            for row in learner.sync_answers(answers).query_rows.tolist()
        ]
    return X, true_labels, learner, answers


def test_interval_covers_the_true_accuracy():
    is_covered = []
    for seed in range(8):
        X, true_labels, learner, answers = build_trained_learner(seed, class_distance=1 + seed % 4)
        predictions = np.array(learner.sync_answers(answers).predict_labels(X))
        accuracy = np.delete(predictions == true_labels, [answer.row for answer in answers]).mean()
        for repeat in range(60):
            check_answers = list(answers)
            for _ in range((10, 30, 80)[repeat % 3]):
                row = draw_check_row(check_answers, np.ones(500, bool), 60 * seed + repeat)
                check_answers.append(Answer(row, true_labels[row], predictions[row], "one"))
            low, high = score_checks(check_answers)[0].accuracy.interval
            is_covered.append(low <= accuracy <= high)
    assert np.mean(is_covered) >= 0.95


@pytest.mark.parametrize(
    ("correct_count", "row_count"), [(1, 1), (5, 5), (19, 22), (1, 400), (370, 400)]
)
def test_lower_bound_is_where_the_mixture_likelihood_ratio_is_40(correct_count, row_count):
    low, high = Proportion(correct_count, row_count).interval

    def compute_ratio(rate):
        return (rate / low) ** correct_count * ((1 - rate) / (1 - low)) ** (
            row_count - correct_count
        )

    assert quad(compute_ratio, low, 1)[0] / (1 - low) == pytest.approx(40, rel=1e-4)
    assert Proportion(row_count - correct_count, row_count).interval == pytest.approx(
        (1 - high, 1 - low)
    )


def test_interval_is_less_than_twice_as_wide_as_a_fixed_sample_interval():
    for row_count in (20, 100, 1000):
        for correct_count in (0, row_count // 2, row_count * 9 // 10, row_count):
            low, high = Proportion(correct_count, row_count).interval
            fixed_interval = binomtest(correct_count, row_count).proportion_ci()
            assert low <= fixed_interval.low and fixed_interval.high <= high
            assert high - low < 2 * (fixed_interval.high - fixed_interval.low)


def get_advice(correct_count, row_count, target):
    accuracy = Proportion(correct_count, row_count)
    return CheckResult("", accuracy, {"a": accuracy}, 0).format_advice(target, ["a"])


@pytest.mark.parametrize("target", [0.7, 0.9])
def test_stopping_at_the_first_favourable_advice_is_rarely_wrong(target):
    row_count, rng = 400, np.random.default_rng(0)
    thresholds = [
        bisect_left(range(n + 1), True, key=lambda k: "can stop" in get_advice(k, n, target))
        for n in range(1, row_count + 1)
    ]

    def compute_stop_rate(is_correct):
        return (is_correct.cumsum(axis=1) >= thresholds).any(axis=1).mean()

    draws = rng.random((10_000, row_count))
    assert 0.005 < compute_stop_rate(draws < target) <= 0.025
    assert compute_stop_rate(draws < target + 0.08) > 0.7
    pools = np.tile(np.arange(500) < round(500 * target), (10_000, 1))  # without replacement
    assert compute_stop_rate(rng.permuted(pools, axis=1)[:, :row_count]) <= 0.025


def test_checked_rows_are_trained_on_only_after_the_check_ends():
    X, _, learner, answers = build_trained_learner(0, class_distance=3)
    before = learner.sync_answers(answers)
    for count in range(10):
        answers = [*answers, Answer(learner.draw_check_row(answers), "new", "a", "one")]
        if count == 4:  # correct the previous answer
            answers.append(Answer(answers[-1].row, "a"))
    during = learner.sync_answers(answers, "one")
    assert (during.predict_labels(X), during.labelled_count) == (
        before.predict_labels(X),
        before.labelled_count + 10,
    )
    assert score_checks(answers) == [
        CheckResult("one", Proportion(1, 10), {"new": (0, 9), "a": (1, 1)}, 10)
    ]
    assert "new" in learner.sync_answers(answers).rank_classes(X[:1])
    with_second_check = [*answers, Answer(learner.draw_check_row(answers), "a", "a", "two")]
    assert [check.accuracy for check in score_checks(with_second_check)] == [(1, 10), (1, 1)]


@pytest.mark.parametrize(
    ("recalls", "expected"),
    [
        ({"a": (5, 5)}, "at least 20 rows"),
        ({"a": (10, 20), "b": (10, 20)}, "clearly below the 90%"),
        ({"a": (300, 300), "b": (1, 5)}, "only 1 of the 5 checked rows of “b”"),
        ({"a": (19, 20), "b": (5, 5)}, "too close to 90% to tell. A longer check"),
        ({"a": (17, 20), "b": (5, 5)}, "too close to 90% to tell. Label more"),
        ({"a": (60, 60), "b": (5, 5)}, "You can stop"),
        ({"a": (60, 60)}, "no row of “b” came up"),
    ],
)
def test_advice_depends_on_the_counts(recalls, expected):
    proportions = {name: Proportion(*counts) for name, counts in recalls.items()}
    check = CheckResult(
        "", Proportion(*map(sum, zip(*proportions.values(), strict=True))), proportions, 0
    )
    assert expected in check.format_advice(0.9, ["a", "b"])
