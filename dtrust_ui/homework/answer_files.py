"""The part of grading that runs in a student's kernel. It reads cases, and writes answers."""

import json
import pickle
from pathlib import Path
from typing import Any

import numpy as np

from dtrust_core.scenes import make_scene
from dtrust_ui.homework.checks import IncorrectAnswerError, collect_answers


def load_engine() -> None:
    """Load or compile the solver, so that this does not count towards an exercise's timeout."""
    make_scene(majority=20, minority=5).run("dtrust", budget=2)


def write_answers(function: Any, cases_path: str, answers_path: str) -> None:
    """Write the answers, or else the feedback, as JSON, which is safe for the grader to read."""
    compute_answer, cases = pickle.loads(Path(cases_path).read_bytes())
    try:
        answers = collect_answers(compute_answer, function, cases)
        result: Any = [np.asarray(answer).tolist() for answer in answers]
    except IncorrectAnswerError as error:
        result = str(error)
    Path(answers_path).write_text(json.dumps(result))
