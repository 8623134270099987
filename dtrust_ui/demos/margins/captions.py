"""The Margins demo's captions."""

import numpy as np

from dtrust_core.array_types import Floats
from dtrust_core.margins import BinaryProblem
from dtrust_ui.animation.model import format_number

MIN_EDIT_EFFECT = 1e-3  # a smaller change of y(x) is not reported as a number


def format_caption(prefix: str, problem: BinaryProblem, xy: Floats | None) -> str:
    """Describe the support vectors of `problem`, after the HTML `prefix`.

    If the training points `xy`, (points, 2), of a linear SVM are given, sum their forces too.
    """
    on_count, inside_count, misclassified_count = (
        int(mask.sum())
        for mask in (problem.on_margin, problem.inside_margin, problem.misclassified)
    )
    caption = (
        f"{prefix}<b>C = {problem.C:g}</b>, {on_count + inside_count + misclassified_count} of "
        f"{len(problem.t)} points are support vectors: {on_count} on the margin, "
        f"{inside_count} inside it and {misclassified_count} misclassified."
    )
    if xy is not None:
        force, torque = (
            np.hypot(*problem.compute_forces(xy).sum(axis=0)),
            problem.compute_torques(xy).sum(),
        )
        caption += (
            f" Their forces sum to <b>{format_number(force)}</b> and their torques "
            f"to <b>{format_number(torque)}</b>."
        )
    return caption


def format_edit_effect(effect: float, dual: float) -> str:
    """Describe the last edit, as a line to append to a caption.

    `effect` is the largest change of y(x), and `dual` the edited point's largest dual, both over
    the problems shown.
    """
    if effect >= MIN_EDIT_EFFECT:
        change = f"moved y(x) by up to <b>{format_number(effect)}</b>"
    else:
        change = (
            "<b>changed nothing</b>" if not dual else f"moved y(x) by less than {MIN_EDIT_EFFECT}"
        )
    role = f"a support vector, with aₙ = {format_number(dual)}" if dual else "no support vector"
    return f"<br>Your last edit {change}. In what is shown at this C, that point is {role}."
