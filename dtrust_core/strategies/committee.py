"""Query by committee (Seung, Opper and Sompolinsky 1992), bagged (Abe and Mamitsuka 1998).

Each member is an SVM trained on a resample of the labels, and the row with the most evenly split
votes is queried. A resample repeats each label a Poisson(1) number of times (Oza and Russell 2001),
so a new label only extends it, and training is warm-started.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from dtrust_core.array_types import ClassCodes, Floats, Indices
from dtrust_core.engine.bagging import BaggingTrainer, predict_members
from dtrust_core.strategies.base import Criterion, Pool, Strategy
from dtrust_core.strategies.uncertainty import compute_un_pair
from dtrust_core.svm import Model
from dtrust_core.validation import declare_parameter
from dtrust_core.view import View

TIE_BREAK_WEIGHT = 0.005  # less than the difference between any two entropies of up to 9 votes


def draw_resample_counts(class_codes: ClassCodes, member_count: int, seed: int) -> Indices:
    """Return each label's multiplicity in each resample, (members, labelled). No class is lost."""
    counts = np.random.default_rng([seed, 3]).poisson(1, (len(class_codes), member_count))
    first_of_each_class = np.unique(class_codes, return_index=True)[1]
    counts[first_of_each_class] = np.maximum(counts[first_of_each_class], 1)
    return counts.T


def compute_vote_entropy(votes: ClassCodes) -> Floats:
    """−Σ_m s_m log s_m, (points,), where s_m is class m's share of `votes`, (members, points)."""
    member_count = len(votes)
    terms = entr(np.arange(member_count + 1) / member_count)  # −s log s, by number of votes
    return np.sum([terms[(votes == m).sum(axis=0)] for m in range(votes.max() + 1)], axis=0)


@dataclass(frozen=True, eq=False)
class CommitteeCriterion(Criterion):
    model: Model
    members: tuple[Model, ...]  # each has all of `model.rows`, with weight 0 outside its resample
    resample_counts: Indices  # (members, labelled)
    trainer: BaggingTrainer

    def score(self, view: View) -> Floats:
        """The vote entropy, with ties broken by the smallest UN_pair of `model`."""
        uncertainty = np.exp(-compute_un_pair(view.decision(self.model)))
        return compute_vote_entropy(self.compute_votes(view)) + TIE_BREAK_WEIGHT * uncertainty

    def compute_votes(self, view: View) -> ClassCodes:
        """Return each member's predicted class, (members, points)."""
        return predict_members(view, self.members)


@dataclass(frozen=True)
class Committee(Strategy):
    member_count: int = declare_parameter(7, minimum=2, maximum=50, is_integer=True)

    title = "Committee"
    reason = (
        "SVMs trained on resamples of the labels disagree at least as much about it as about any "
        "other"
    )

    def criterion(
        self, pool: Pool, model: Model, previous: CommitteeCriterion | None
    ) -> CommitteeCriterion:
        trainer = previous.trainer if previous else BaggingTrainer(pool.svm, self.member_count)
        counts = draw_resample_counts(model.class_codes, self.member_count, pool.seed)
        return CommitteeCriterion(model, trainer.train(pool.view, model, counts), counts, trainer)
