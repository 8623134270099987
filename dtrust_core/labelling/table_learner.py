"""An active learner on a table, kept in sync with a job's answers."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import call
from typing import Any

import numpy as np
from scipy import sparse

from dtrust_core.array_types import Floats, Indices, Matrix, RowIndex, RowIndices
from dtrust_core.classifier import Classifier
from dtrust_core.engine.kernel_cache import MAX_CACHED_VALUES, MAX_GRAM_LABELS
from dtrust_core.labelling import blind_check
from dtrust_core.labelling.job import Answer, collect_labels
from dtrust_core.labelling.label_issues import LabelIssue, find_label_issues
from dtrust_core.learner import ActiveLearner
from dtrust_core.strategies import DEFAULT_STRATEGY, STRATEGIES
from dtrust_core.tables import Prepared
from dtrust_core.tables.features.labels import get_sort_key
from dtrust_core.validation import InputError

MAX_FILE_LABELS = 20_000
# A learner's memory is proportional to pool rows × labels. To keep it near MAX_POOL_VALUES values,
# a large table's pool has only a sample of the unlabelled rows, redrawn every ANSWERS_PER_SAMPLE.
MAX_POOL_VALUES, MIN_SAMPLE_SIZE, ANSWERS_PER_SAMPLE = 25_000_000, 5000, 500

# Returns the result of a picklable function, which it may call in another process.
type TaskRunner = Callable[[Callable[[], Any]], Any]


@dataclass(frozen=True, eq=False)
class LearnerState:
    """The state of a labelled table between two answers.

    Attributes:
        classes: The class names, indexed by label code.
        label_codes: Each table row's label code, or -1 if it is unlabelled, (rows,).
        pool_rows: The sorted table rows in the learner's pool: all, unless the table is large.
        candidate_rows: The rows of `pool_rows` that are neither labelled nor skipped.
        skipped_count: The number of rows that were skipped and have no label.
        query_rows: The rows to query next. It is empty if `candidate_rows` is.
        query_reason: The clause that completes "This row is next because …".
        model: A classifier that predicts label codes, or None until two classes have a label.
        feature_weights: The kernel's weight of each feature, (features,); None for sparse data.
    """

    classes: tuple[str, ...]
    label_codes: Indices
    pool_rows: RowIndices
    candidate_rows: RowIndices
    skipped_count: int
    query_rows: RowIndices
    query_reason: str
    model: Classifier | None
    feature_weights: Floats | None

    @property
    def labelled_count(self) -> int:
        return int((self.label_codes >= 0).sum())

    def get_label(self, row: int) -> str | None:
        """Return the class name of `row`, or None if it is unlabelled."""
        return self.classes[self.label_codes[row]] if self.label_codes[row] >= 0 else None

    def predict_labels(self, X: Matrix) -> list[str]:
        """Return a class name for each row of `X`, (rows, features); "" if there is no model."""
        row_count = X.shape[0]
        return self.predict_with_confidence(X)[0] if self.model and row_count else [""] * row_count

    def predict_with_confidence(self, X: Matrix) -> tuple[list[str], Floats]:
        """Return a class name and a confidence of at most 1 for each row of `X`."""
        if self.model is None:
            raise InputError("Predicting needs labels of at least two classes.")
        codes, confidences = self.model.predict_with_confidence(X)
        return np.array(self.classes, object)[codes].tolist(), confidences

    def rank_classes(self, x: Matrix) -> list[str]:
        """Return the model's class names by descending score for `x`, (1, features), or []."""
        if self.model is None:
            return []
        order = np.argsort(-self.model.compute_scores(x)[0], kind="stable")
        return [self.classes[code] for code in self.model.classes_[order]]

    def find_best_candidate(self, class_name: str, X: Matrix) -> int | None:
        """Return the candidate row with the highest score for `class_name`.

        `X` is the feature matrix of the whole table. The result is None if there is no candidate,
        or if the model was not trained on that class.
        """
        model_classes = [self.classes[code] for code in self.model.classes_] if self.model else []
        if not self.model or class_name not in model_classes or not len(self.candidate_rows):
            return None
        scores = self.model.compute_scores(X[self.candidate_rows])
        return int(self.candidate_rows[scores[:, model_classes.index(class_name)].argmax()])


class TableLearner:
    """Trains one `ActiveLearner` on a file's labels and a list of answers. It is thread-safe.

    Args:
        X: The table's feature matrix, (rows, features).
        labels: The file's class name for each row, or None if it is unlabelled.
        strategy: A key of `STRATEGIES`.
        seed: Seeds the strategy, the pool's sample and blind checks.
        batch_size: The number of rows to query at a time.
        blocks: Groups of feature indices, as for `ActiveLearner`.
        run_training: Runs each training from scratch, which can take minutes.
    """

    def __init__(
        self,
        X: Matrix,
        labels: Sequence[str | None],
        strategy: str = DEFAULT_STRATEGY,
        seed: int = 0,
        batch_size: int = 1,
        blocks: Sequence[Sequence[int]] = (),
        run_training: TaskRunner = call,
    ) -> None:
        self._X, self.strategy, self._seed = X, strategy, seed
        self._batch_size, self._blocks, self._run_training = batch_size, blocks, run_training
        classes = sorted(set(filter(None, labels)), key=get_sort_key)
        self._codes_by_name = {name: code for code, name in enumerate(classes)}
        self._file_codes = np.array([self._codes_by_name[name] if name else -1 for name in labels])
        self._file_training_rows = _sample_labelled_rows(self._file_codes, seed)
        self._learner: ActiveLearner | None = None
        self._pool_rows: RowIndices = np.empty(0, RowIndex)
        self._synced_answers: list[Answer] = []
        self._trained_answers: list[Answer] = []  # without those of an active blind check
        self._state: LearnerState | None = None
        self._lock = threading.RLock()

    def __getstate__(self) -> dict[str, Any]:
        """Return what `_train_from_scratch` needs in another process."""
        return vars(self) | {"_lock": None, "_run_training": None}

    @property
    def label_notes(self) -> list[str]:
        """A message for the user if only a sample of the file's labels is trained on."""
        label_count = int((self._file_codes >= 0).sum())
        note = (
            f"The file's {label_count:,} labels are past the limit of {MAX_FILE_LABELS:,}, so the "
            "model learns from a random sample of that size."
        )
        return [note] if len(self._file_training_rows) < label_count else []

    @property
    def notes(self) -> list[str]:
        """`label_notes`, and a message if the pool has only a sample of the unlabelled rows."""
        notes, is_blank = self.label_notes, self._file_codes < 0
        if 0 < (sample_size := is_blank[self._pool_rows].sum()) < is_blank.sum():
            notes.append(
                f"Rows are asked from a random {sample_size:,} of {is_blank.sum():,} blank ones."
            )
        return notes

    @property
    def nbytes(self) -> int:
        """The estimated memory use, in bytes."""
        label_count = len(self._file_training_rows) + len(self._trained_answers)
        pool_size = len(self._pool_rows)
        kernel_values = min(
            label_count * pool_size, max(MAX_GRAM_LABELS * pool_size, MAX_CACHED_VALUES)
        )
        other_values = pool_size * self._count_row_values(0) + min(pool_size**2, MAX_POOL_VALUES)
        return 12 * kernel_values + 8 * other_values + 24 * len(self._file_codes)

    def sync_answers(
        self, answers: Sequence[Answer] = (), active_check: str | None = None
    ) -> LearnerState:
        """Train on the job's complete list of `answers`, and return the resulting state.

        Appended answers are trained incrementally. Any other change, or a new pool sample,
        rebuilds the learner. Answers from the start of the blind check named `active_check`
        appear in the state's labels, but are not trained on.
        """
        with self._lock:
            previous, answers = self._synced_answers, list(answers)
            training = list(blind_check.select_training_answers(answers, active_check))
            if self._state and previous == answers and len(training) == len(self._trained_answers):
                return self._state
            self._state, self._synced_answers = None, answers
            is_undo = len(answers) < len(previous) and previous[: len(answers)] == answers
            undone = previous[len(answers)] if is_undo else None
            undone_row = undone.row if undone and undone.prediction is None else None
            is_append = self._trained_answers == training[: len(self._trained_answers)]
            if self._learner is None or not is_append or self._needs_new_sample(training):
                self._learner = None  # free it first, so that two are never in memory
                train = partial(self._train_from_scratch, training, answers, undone_row)
                self._learner, state = self._run_training(train)
                self._pool_rows = state.pool_rows
                self._codes_by_name = {name: code for code, name in enumerate(state.classes)}
            else:
                if codes := self._encode_answers(training[len(self._trained_answers) :]):
                    self._teach_rows(self._learner, codes)
                state = self._build_state(self._learner, answers, undone_row)
            self._trained_answers, self._state = training, state
            return state

    def find_label_issues(self) -> dict[int, LabelIssue]:
        """Return the evidence against each recent label, by table row; {} without a model."""
        with self._lock:
            if not (self._learner and self._state and self._state.model):
                return {}
            issues = find_label_issues(self._learner, self._state.classes)
            return {int(self._pool_rows[index]): issue for index, issue in issues.items()}

    def draw_check_row(self, answers: Sequence[Answer]) -> int | None:
        """Return a blind check's next row, drawn from the whole table, or None if none is left."""
        return blind_check.draw_check_row(answers, self._file_codes < 0, self._seed)

    def _count_row_values(self, label_count: int) -> int:
        """Estimate how many values the learner stores for each pool row."""
        X = self._X
        feature_count = X.nnz // X.shape[0] if sparse.issparse(X) else X.shape[1]
        return label_count + 6 * len(self._codes_by_name) + 6 * feature_count

    def _needs_new_sample(self, answers: Sequence[Answer]) -> bool:
        if len(self._pool_rows) == len(self._file_codes):
            return False
        sample_index = len(self._trained_answers) // ANSWERS_PER_SAMPLE
        is_expired = len(answers) // ANSWERS_PER_SAMPLE != sample_index
        return is_expired or not np.isin([answer.row for answer in answers], self._pool_rows).all()

    def _sample_pool_rows(self, answers: Sequence[Answer], required_row: int | None) -> RowIndices:
        """Return the sorted training rows, `required_row` and a sample of the unlabelled rows."""
        sample_index = len(answers) // ANSWERS_PER_SAMPLE
        max_label_count = len(self._file_training_rows) + (sample_index + 1) * ANSWERS_PER_SAMPLE
        size = max(MAX_POOL_VALUES // self._count_row_values(max_label_count), MIN_SAMPLE_SIZE)
        answered_rows = np.array([answer.row for answer in answers], RowIndex)
        is_eligible = self._file_codes < 0
        is_eligible[answered_rows[: sample_index * ANSWERS_PER_SAMPLE]] = False
        rng = np.random.default_rng([self._seed, sample_index])
        sample = rng.permutation(np.flatnonzero(is_eligible))[: max(size, self._batch_size)]
        required = np.array([] if required_row is None else [required_row], RowIndex)
        rows = np.concatenate([self._file_training_rows, answered_rows, sample, required])
        return np.unique(rows).astype(RowIndex)

    def _train_from_scratch(
        self, training: Sequence[Answer], answers: Sequence[Answer], undone_row: int | None
    ) -> tuple[ActiveLearner, LearnerState]:
        learner = self._build_learner(training, undone_row)
        return learner, self._build_state(learner, answers, undone_row)

    def _build_learner(self, answers: Sequence[Answer], required_row: int | None) -> ActiveLearner:
        """Draw a new pool, and train a learner on the file's labels and `answers` in one batch."""
        self._pool_rows = self._sample_pool_rows(answers, required_row)
        X = self._X if len(self._pool_rows) == len(self._file_codes) else self._X[self._pool_rows]
        learner = ActiveLearner(X, self.strategy, seed=self._seed, blocks=self._blocks)
        rows = self._file_training_rows
        file_codes = dict(zip(rows.tolist(), self._file_codes[rows].tolist(), strict=True))
        self._teach_rows(learner, file_codes | self._encode_answers(answers))
        return learner

    def _teach_rows(self, learner: ActiveLearner, codes_by_row: dict[int, int]) -> None:
        pool_indices = np.searchsorted(self._pool_rows, list(codes_by_row))
        learner.teach(pool_indices, list(codes_by_row.values()))

    def _encode_answers(self, answers: Sequence[Answer]) -> dict[int, int]:
        """Return label codes by table row. A new class name is assigned the next code."""
        return {
            row: self._codes_by_name.setdefault(label, len(self._codes_by_name))
            for row, label in collect_labels(answers).items()
        }

    def _build_state(
        self, learner: ActiveLearner, answers: Sequence[Answer], undone_row: int | None
    ) -> LearnerState:
        pool_rows, label_codes = self._pool_rows, self._file_codes.copy()
        answer_codes = self._encode_answers(answers)
        label_codes[list(answer_codes)] = list(answer_codes.values())
        skipped_rows = {answer.row for answer in answers if label_codes[answer.row] < 0}
        is_excluded = (label_codes[pool_rows] >= 0) | np.isin(pool_rows, list(skipped_rows))
        candidate_rows = query_rows = pool_rows[~is_excluded]
        if len(candidate_rows):
            query_rows = pool_rows[learner.query(self._batch_size, np.flatnonzero(is_excluded))]
        reason = getattr(learner.criterion, "reason", learner.strategy.reason)
        if not len(learner.classes) and learner.strategy.needs_two_classes:
            reason = "nothing is labelled yet, so the first row is drawn by lot"
        if undone_row is not None and undone_row in candidate_rows:
            query_rows, reason = np.array([undone_row], RowIndex), "its answer was taken back"
        return LearnerState(
            classes=tuple(self._codes_by_name),
            label_codes=label_codes,
            pool_rows=pool_rows,
            candidate_rows=candidate_rows,
            skipped_count=len(skipped_rows),
            query_rows=query_rows,
            query_reason=reason,
            model=learner.classifier() if len(learner.classes) > 1 else None,
            feature_weights=learner.feature_weights,
        )


def resolve_strategy(prepared: Prepared) -> str:
    """Return the strategy saved in a download if it is registered, or else the default."""
    saved = prepared.settings.strategy
    return saved if saved in STRATEGIES else DEFAULT_STRATEGY


def _sample_labelled_rows(label_codes: Indices, seed: int) -> Indices:
    """Return at most MAX_FILE_LABELS random labelled rows, sorted, that include every class."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(label_codes >= 0))
    first_indices = np.unique(label_codes[rows], return_index=True)[1]
    ordered = np.concatenate([rows[first_indices], np.delete(rows, first_indices)])
    return np.sort(ordered[:MAX_FILE_LABELS])
