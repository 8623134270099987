"""The homework notebook's API: a check for each task, and the final contest."""

from dtrust_ui.homework.checks import IncorrectAnswerError, check
from dtrust_ui.homework.contest import contest

__all__ = ["IncorrectAnswerError", "check", "contest"]
