"""`TableLearner`: training on answers, choosing queries, and sampling large tables."""

import numpy as np
import pytest

from dtrust_core import STRATEGIES, ActiveLearner
from dtrust_core.labelling import table_learner
from dtrust_core.labelling.job import Answer
from dtrust_core.labelling.table_learner import TableLearner

TRUE_LABELS = ["ash", "birch", "cedar"] * 40
X = np.random.default_rng(0).normal(size=(120, 3)) + 2.5 * np.tile(np.eye(3), (40, 1))
NO_LABELS = [None] * 120


def answer_queries(learner, count):
    """Answer `count` queries correctly. Return the answers, and the `count` + 1 states."""
    answers, states = [], [learner.sync_answers()]
    for _ in range(count):
        row = int(states[-1].query_rows[0])
        answers.append(Answer(row, TRUE_LABELS[row]))
        states.append(learner.sync_answers(answers))
    return answers, states


@pytest.mark.usefixtures("two_fold_ensemble")
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_resumed_learner_has_every_answer_and_queries_a_new_row(strategy):
    answers, _ = answer_queries(TableLearner(X, NO_LABELS, strategy), 16)
    resumed = TableLearner(X, NO_LABELS, strategy).sync_answers(answers)
    assert (
        len({answer.row for answer in answers} | {*resumed.query_rows})
        == resumed.labelled_count + 1
        == 17
    )


def test_predictions_match_an_active_learner_with_the_same_labels():
    answers, states = answer_queries(TableLearner(X, NO_LABELS), 8)
    reference = ActiveLearner(X)
    reference.teach([answer.row for answer in answers], [answer.label for answer in answers])
    assert np.mean(reference.predict() == states[-1].predict_labels(X)) > 0.97
    assert states[-1].rank_classes(X[[7]])[0] == states[-1].predict_labels(X)[7]


def test_no_prediction_until_two_classes_have_a_label():
    learner = TableLearner(X, NO_LABELS)
    assert "by lot" in learner.sync_answers().query_reason
    one_class = learner.sync_answers([Answer(0, "ash")])
    assert (one_class.rank_classes(X[:1]), set(one_class.predict_labels(X))) == ([], {""})
    assert "fewer than two classes" in one_class.query_reason
    two_classes = learner.sync_answers([Answer(0, "ash"), Answer(1, "birch")])
    assert set(two_classes.rank_classes(X[:1])) == {"ash", "birch"}


def test_wrong_label_has_the_highest_issue_score():
    learner = TableLearner(
        3 * X - 2 * np.random.default_rng(0).normal(size=X.shape),
        [*TRUE_LABELS[:60], *NO_LABELS[60:]],
    )
    learner.sync_answers([Answer(60, "ash"), Answer(61, "cedar"), Answer(62, "cedar")])
    issues = learner.find_label_issues()
    assert max(issues, key=issues.get) == 61 and issues[61].suggested_label == "birch"
    assert [row for row, issue in issues.items() if issue.score > 0] == [61]


def test_class_search_finds_more_rare_rows_than_the_strategy():
    rng = np.random.default_rng(0)
    is_rare = np.arange(3000) < 50
    features, rare_counts = rng.normal(size=(3000, 6)) + 1.3 * is_rare[:, None], {}
    true_labels = np.where(is_rare, "rare", "common").tolist()
    for uses_search in (True, False):
        learner, answers = (
            TableLearner(features, [None] * 3000),
            [Answer(0, "rare"), Answer(99, "common")],
        )
        for _ in range(30):
            state = learner.sync_answers(answers)
            row = (
                state.find_best_candidate("rare", features)
                if uses_search
                else int(state.query_rows[0])
            )
            answers.append(Answer(row, true_labels[row]))
        rare_counts[uses_search] = len({answer.row for answer in answers if answer.label == "rare"})
    assert rare_counts[True] > max(1.5 * rare_counts[False], 15)


def test_appended_answer_is_trained_incrementally(monkeypatch):
    learner, calls, teach = TableLearner(X, NO_LABELS), [], ActiveLearner.teach
    learner.sync_answers()

    def record_teach(self, rows, labels):
        calls.append((self, len(rows)))
        teach(self, rows, labels)

    monkeypatch.setattr(ActiveLearner, "teach", record_teach)
    answer_queries(learner, 8)
    assert calls == [(calls[0][0], 1)] * 8


def test_undo_untrains_the_answer_and_queries_its_row_again():
    learner = TableLearner(X, NO_LABELS)
    answers, states = answer_queries(learner, 6)
    learner.sync_answers([*answers, Answer(119, "typo")])
    undone = learner.sync_answers(answers)
    assert undone.query_rows.tolist() == [119]
    assert undone.predict_labels(X) == states[6].predict_labels(X)
    assert "typo" not in undone.rank_classes(X[:1])


def test_replaced_answers_are_synced():
    learner = TableLearner(X, NO_LABELS)
    learner.sync_answers([Answer(0, "ash"), Answer(1, "birch")])
    state = learner.sync_answers([Answer(0, "ash"), Answer(2, "cedar"), Answer(0, None)])
    assert np.flatnonzero(state.label_codes >= 0).tolist() == [0, 2]
    assert set(state.predict_labels(X)) == {"ash", "cedar"}
    assert state.skipped_count == 0


def test_skipped_and_labelled_rows_are_never_queried():
    learner = TableLearner(X, [*TRUE_LABELS[:117], None, None, None], batch_size=10)
    answers = [Answer(117, None), Answer(118, "birch")]
    assert learner.sync_answers(answers).query_rows.tolist() == [119]
    finished = learner.sync_answers([*answers, Answer(119, None)])
    assert not len(finished.query_rows)
    assert (finished.labelled_count, finished.skipped_count) == (118, 2)


def test_accuracy_with_10000_labels_is_near_that_of_the_bayes_classifier():
    rng = np.random.default_rng(0)
    is_rare = rng.random(13_000) < 0.12
    y = np.where(is_rare, "rare", "common")
    features = rng.normal(size=(13_000, 6)) + 0.8 * is_rare[:, None]
    learner = TableLearner(features, [*y[:10_000], *[None] * 3000])
    predicted = np.array(learner.sync_answers().predict_labels(features[10_000:]))
    log_odds = 0.8 * (features - 0.4).sum(axis=1) + np.log(0.12 / 0.88)
    bayes_accuracy = np.mean(((log_odds > 0) == is_rare)[10_000:])
    assert np.mean(predicted == y[10_000:]) > bayes_accuracy - 0.01
    assert not learner.notes


def test_labels_above_the_limit_are_sampled_with_every_class_and_answer(monkeypatch):
    monkeypatch.setattr(table_learner, "MAX_FILE_LABELS", 6)
    learner = TableLearner(X, ["ash"] * 99 + ["rare"] + [None] * 20, batch_size=50)
    state = learner.sync_answers([Answer(100, "new")])
    assert "100 labels are past the limit of 6" in learner.notes[0]
    assert set(state.rank_classes(X[:1])) == {"ash", "rare", "new"}
    assert sorted(state.query_rows) == list(range(101, 120))


@pytest.mark.usefixtures("two_fold_ensemble")
def test_large_table_is_resampled_until_every_row_is_queried(monkeypatch):
    monkeypatch.setattr(table_learner, "MAX_POOL_VALUES", 0)
    monkeypatch.setattr(table_learner, "MIN_SAMPLE_SIZE", 20)
    monkeypatch.setattr(table_learner, "ANSWERS_PER_SAMPLE", 8)
    labels = [*TRUE_LABELS[:30], *NO_LABELS[30:]]
    learner = TableLearner(X, labels)
    assert len(learner.sync_answers().pool_rows) == 50
    assert learner.notes == ["Rows are asked from a random 20 of 90 blank ones."]
    assert np.mean(np.array(learner.sync_answers().predict_labels(X)) == TRUE_LABELS) > 0.85
    outside_pool = Answer(min({*range(120)} - {*learner.sync_answers().pool_rows}), "new")
    assert "new" in learner.sync_answers([outside_pool]).rank_classes(X[:1])
    assert learner.sync_answers().query_rows == [outside_pool.row]
    answers, states = answer_queries(TableLearner(X, labels), 90)
    assert sorted(answer.row for answer in answers) == list(range(30, 120))
    assert not len(states[-1].query_rows)
