"""Typed access to the criterion of each step of a D-TRUST run."""

from dataclasses import replace
from typing import Literal, cast

from dtrust_core.array_types import Floats
from dtrust_core.simulation import Step
from dtrust_core.strategies.dtrust import DTrustCriterion
from dtrust_core.strategies.dtrust_plus import DTrustPlusCriterion
from dtrust_core.view import View


def get_criterion(step: Step) -> DTrustCriterion:
    return cast(DTrustCriterion, step.criterion)


def is_ranking(step: Step) -> bool:
    return bool(get_criterion(step).is_ranking)


def is_repaired(step: Step) -> bool:
    """Return whether a D-TRUST+ repair replaces the paper's score at `step`."""
    criterion = step.criterion
    return isinstance(criterion, DTrustPlusCriterion) and criterion.active_repair is not None


def score_phase(step: Step, view: View, phase: Literal["discover", "rank"]) -> Floats:
    """Return −F̂_disc or F_rank on `view`: the score by which `step` would pick in `phase`."""
    return replace(get_criterion(step), phases=phase).score(view)
