"""Active learning with support vector machines: D-TRUST, Hinted SVM and other strategies."""

from dtrust_core.bounds import loss_bounds
from dtrust_core.learner import ActiveLearner, NothingLeftToLabel
from dtrust_core.simulation import Run, simulate, split
from dtrust_core.solver import ConvergenceWarning
from dtrust_core.strategies import ALHS, STRATEGIES, DTrust, DTrustPlus
from dtrust_core.strategies.base import Criterion, Strategy
from dtrust_core.svm import SVM
from dtrust_core.validation import InputError

__all__ = [
    "ALHS",
    "STRATEGIES",
    "SVM",
    "ActiveLearner",
    "ConvergenceWarning",
    "Criterion",
    "DTrust",
    "DTrustPlus",
    "InputError",
    "NothingLeftToLabel",
    "Run",
    "Strategy",
    "loss_bounds",
    "simulate",
    "split",
]
