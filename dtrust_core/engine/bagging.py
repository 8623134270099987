"""Warm-started training of one SVM per resample of the labels, and their cached predictions."""

from collections.abc import Sequence

import numpy as np

from dtrust_core.array_types import ClassCode, ClassCodes, Indices, PoolIndex
from dtrust_core.engine.kernel_cache import WeightedSums
from dtrust_core.engine.loops import find_top_two
from dtrust_core.engine.trainer import Trainer
from dtrust_core.svm import SVM, Model
from dtrust_core.view import View

MAX_MEMBER_GRAM_LABELS = 1000  # beyond this, a Gram matrix per member takes too much memory


class BaggingTrainer:
    """Trains `member_count` SVMs. While no label changes, each resample must extend the last."""

    def __init__(self, svm: SVM, member_count: int) -> None:
        self._svm, self._member_count = svm, member_count
        self._class_codes: ClassCodes = np.empty(0, ClassCode)
        self._class_count = 0
        self._trainers: list[Trainer] = []

    def train(self, view: View, model: Model, counts: Indices) -> tuple[Model, ...]:
        """Return one model per row of `counts`, (members, labelled): the labels' multiplicities.

        `view` is the pool's. Each result has the rows of `model`, so it shares cached columns.
        """
        rows, codes, class_count = model.rows, model.class_codes, len(model.offsets)
        is_extension = np.array_equal(codes[: len(self._class_codes)], self._class_codes)
        if not is_extension or class_count != self._class_count:
            self._trainers = [Trainer(self._svm, model.kernel) for _ in range(self._member_count)]
        self._class_codes, self._class_count = codes, class_count
        gram = view.columns(rows)[:, rows] if len(rows) <= MAX_MEMBER_GRAM_LABELS else None
        members = []
        for trainer, member_counts in zip(self._trainers, counts, strict=True):
            resample = np.arange(len(rows), dtype=PoolIndex).repeat(member_counts)
            if gram is None:
                member = trainer.train(rows[resample], codes[resample], class_count, None)
            else:  # the trainer's pool is then the labelled rows
                member = trainer.train(resample, codes[resample], class_count, gram[resample])
            weights, is_drawn = np.zeros(model.weights.shape), member_counts > 0
            starts = (member_counts.cumsum() - member_counts)[is_drawn]
            weights[:, is_drawn] = np.add.reduceat(member.weights, starts, axis=1)
            members.append(Model(rows, codes, weights, member.offsets, model.kernel))
        return tuple(members)


def predict_members(view: View, members: Sequence[Model]) -> ClassCodes:
    """Return `view.predict_class_codes` of each member, (members, points), with a cache each."""
    votes = np.empty((len(members), len(view)), ClassCode)
    for index, member in enumerate(members):
        view.check_model(member)
        sums = view.get_or_build((predict_members, index), lambda view: WeightedSums(view.cache))
        decision = sums.compute_sums(member.rows, member.weights, member.offsets)
        votes[index] = find_top_two(decision)[2]
    return votes
