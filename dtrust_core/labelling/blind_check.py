"""The blind check: a held-out evaluation on random rows that the user labels.

A check's answers store its name and the model's prediction. Training is suspended while it is
active, so they are an unbiased test sample for one model. Queried rows are biased to hard cases.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaincc, betaln

from dtrust_core.array_types import Mask
from dtrust_core.labelling.job import Answer, collect_labels

MIN_CHECKED_ROWS = 20  # for any advice
ERROR_RATE = 0.025  # the probability that one bound is ever wrong during a check


def compute_lower_bound(success_count: int, trial_count: int) -> float:
    """Return a lower bound on a success rate that holds at all trial counts simultaneously.

    The evidence against "the rate is at most p" is the likelihood ratio of a rate q to p, averaged
    over q uniform on (p, 1). If that hypothesis is true, the evidence is a supermartingale, so by
    Ville's inequality it ever reaches 1 / ERROR_RATE with probability at most ERROR_RATE. It falls
    as p rises, and the bound is the p at which it equals that threshold.
    """
    if success_count == 0:
        return 0.0
    a, b = success_count + 1, trial_count - success_count + 1

    def compute_log_excess(p: float) -> float:
        log_integral = betaln(a, b) + np.log(betaincc(a, b, p))
        return log_integral - success_count * np.log(p) - b * np.log1p(-p) + np.log(ERROR_RATE)

    return float(brentq(compute_log_excess, 1e-100, success_count / (trial_count + 1)))


class Proportion(NamedTuple):
    """A binomial proportion, such as correct predictions among checked rows."""

    success_count: int
    trial_count: int

    @property
    def value(self) -> float:
        return self.success_count / self.trial_count

    @property
    def interval(self) -> tuple[float, float]:
        """A 95% confidence sequence: valid at whichever row the user stops."""
        error_rate_bound = compute_lower_bound(
            self.trial_count - self.success_count, self.trial_count
        )
        return compute_lower_bound(self.success_count, self.trial_count), 1 - error_rate_bound


@dataclass(frozen=True)
class CheckResult:
    """The score of one blind check.

    Attributes:
        name: The check's name, as in `Answer.check_name`.
        accuracy: The correct predictions among all checked rows.
        recalls: The same for each class that the user assigned, most frequent first.
        later_label_count: The labels from the start of the check on, which its model lacked.
    """

    name: str
    accuracy: Proportion
    recalls: dict[str, Proportion]
    later_label_count: int

    def format_advice(self, target: float, classes: Sequence[str]) -> str:
        """Advise whether to continue labelling `classes`, for a `target` accuracy in (0, 1)."""
        (low, high), target_text = self.accuracy.interval, f"{target:.0%}"
        if self.accuracy.trial_count < MIN_CHECKED_ROWS:
            return f"A check needs at least {MIN_CHECKED_ROWS} rows to judge by."
        if high < target:
            return f"Go on labelling: the model is clearly below the {target_text} that you need."
        if low_recall_classes := [
            name for name, recall in self.recalls.items() if recall.value < 0.5
        ]:
            name = min(low_recall_classes, key=lambda label: self.recalls[label].interval[1])
            correct_count, row_count = self.recalls[name]
            return (
                f"Go on: the model found only {correct_count} of the {row_count} checked rows "
                f"of “{name}”."
            )
        if low < target:
            next_action = (
                "A longer check may settle it"
                if self.accuracy.value >= target
                else "Label more, then check again"
            )
            return f"It is too close to {target_text} to tell. {next_action}."
        unchecked_classes = [name for name in classes if name not in self.recalls]
        caveat = (
            f" But no row of “{unchecked_classes[0]}” came up, so this says nothing of that class."
            if unchecked_classes
            else ""
        )
        return f"You can stop: the model is clearly above the {target_text} that you need.{caveat}"


def select_training_answers(answers: Sequence[Answer], check_name: str | None) -> Sequence[Answer]:
    """Return the answers before the check named `check_name`, or all if it has no answer."""
    start = next(
        (
            index
            for index, answer in enumerate(answers)
            if check_name and answer.check_name == check_name
        ),
        None,
    )
    return answers[:start]


def draw_check_row(answers: Sequence[Answer], is_blank: Mask, seed: int) -> int | None:
    """Return a uniformly random row that has no answer and is blank, or None if there is none.

    `is_blank` marks the rows without a label in the file, (rows,). The result is determined by
    `seed` and `answers`.
    """
    is_eligible = is_blank.copy()
    is_eligible[[answer.row for answer in answers]] = False
    eligible_rows = np.flatnonzero(is_eligible)
    return (
        int(np.random.default_rng([seed, len(answers)]).choice(eligible_rows))
        if len(eligible_rows)
        else None
    )


def score_checks(answers: Sequence[Answer]) -> list[CheckResult]:
    """Return every check that has a label, oldest first.

    A prediction is scored against its row's latest label, so that a wrong answer can be corrected.
    """
    labels = collect_labels(answers)
    pairs_by_check: dict[str, list[tuple[str, str | None]]] = defaultdict(list)
    for answer in answers:
        if answer.check_name and answer.label is not None:
            pairs_by_check[answer.check_name].append((labels[answer.row], answer.prediction))
    checks = []
    for name, pairs in pairs_by_check.items():
        row_counts = Counter(label for label, _ in pairs)
        correct_counts = Counter(label for label, prediction in pairs if label == prediction)
        recalls = {
            label: Proportion(correct_counts[label], count)
            for label, count in row_counts.most_common()
        }
        later_labels = collect_labels(answers[len(select_training_answers(answers, name)) :])
        checks.append(
            CheckResult(
                name, Proportion(correct_counts.total(), len(pairs)), recalls, len(later_labels)
            )
        )
    return checks
