"""Edits of the training points, stored as space-separated text in a URL parameter.

"-7" removes the point with id 7, "7:1.5,-2" moves it to (1.5, −2), and "1.5,-2,0" adds a point of
class 0 there.
"""

import re
from typing import NamedTuple

import numpy as np

from dtrust_core.array_types import ClassCodes, Floats, Indices
from dtrust_core.validation import InputError

MAX_EDITS = 200
_NUMBER_PATTERN = r"-?\d{1,4}(?:\.\d{1,6})?"
_XY_PATTERN = f"{_NUMBER_PATTERN},{_NUMBER_PATTERN}"
_EDIT_PATTERN = re.compile(rf"-\d{{1,6}}|\d{{1,6}}:{_XY_PATTERN}|{_XY_PATTERN},\d{{1,3}}")


class EditedPoints(NamedTuple):
    """The training points that remain after the edits."""

    xy: Floats  # (points, 2)
    y: ClassCodes
    ids: Indices  # indices into the original points, followed by the added ones


def parse_edits(text: str) -> list[str]:
    """Return the well-formed edits among the first `MAX_EDITS` words of `text`."""
    return [edit for edit in text.split()[:MAX_EDITS] if _EDIT_PATTERN.fullmatch(edit)]


def parse_moved_id(edit: str) -> int | None:
    """Return the id of the point that `edit` moves, or None if it is another kind of edit."""
    return int(edit.partition(":")[0]) if ":" in edit else None


def append_edit(edits: list[str], edit: str) -> str:
    """Return the text of `edits` and `edit`. At `MAX_EDITS`, drop moves that later ones replace."""
    edits = [*edits, edit]
    if len(edits) > MAX_EDITS:
        ids = [*map(parse_moved_id, edits)]
        edits = [
            each
            for index, each in enumerate(edits)
            if ids[index] is None or ids[index] not in ids[index + 1 :]
        ]
    if len(edits) > MAX_EDITS:
        raise InputError(f"That is {MAX_EDITS} edits, the most a link holds. Undo some, or reset.")
    return " ".join(edits)


def apply_edits(xy: Floats, y: ClassCodes, class_count: int, edits: list[str]) -> EditedPoints:
    """Apply `edits`, from `parse_edits`, to the points `xy`, (points, 2), with class codes `y`."""
    points, labels, removed_ids = xy.tolist(), y.tolist(), set()
    for edit in edits:
        numbers = [float(text) for text in re.split("[:,]", edit)]
        if len(numbers) == 1:
            removed_ids.add(int(edit[1:]))
        elif (moved_id := parse_moved_id(edit)) is None:
            points.append(numbers[:2])
            labels.append(int(numbers[2]) % class_count)
        elif moved_id < len(points):
            points[moved_id] = numbers[1:]
    ids = np.array([index for index in range(len(labels)) if index not in removed_ids], np.intp)
    return EditedPoints(np.array(points)[ids], np.array(labels)[ids], ids)
