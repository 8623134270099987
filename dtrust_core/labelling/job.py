"""An immutable snapshot of a stored labelling job."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from dtrust_core.tables.headings import JobSettings


class Answer(NamedTuple):
    """The user's response for one row.

    Attributes:
        row: The row index in the job's table.
        label: The class name, or None for a skip.
        prediction: In a blind check, the class that the model predicted before this answer.
        check_name: The name of that blind check.
    """

    row: int
    label: str | None
    prediction: str | None = None
    check_name: str | None = None


# (old name, new name or None for a removal). It applies to the file's labels; answers are instead
# updated in the store.
type ClassRename = tuple[str, str | None]


@dataclass(frozen=True)
class Job:
    """A job as `JobStore` returned it. It does not reflect later changes.

    Attributes:
        id: The primary key, which also appears in URLs.
        name: The display name: the name of the file or of the built-in data set.
        builtin_dataset: The built-in data set's name, or None for an uploaded table.
        label_column: The column that holds the file's labels, if any.
        settings: The user's choices for preparing the table.
        strategy: A key of `STRATEGIES`.
        added_classes: The classes that the user added, in order.
        answers: All answers, oldest first.
        renames: All class renames, oldest first.
        secret: The token of the private link, which grants access to the job.
        cleared_rows: Rows whose label in the file was corrected to a class since removed.
        latest_check: The name of the blind check that was started last.
        check_end_revision: `revision` when that check ended, or None while it is active.
    """

    id: str
    name: str
    builtin_dataset: str | None
    label_column: str | None
    settings: JobSettings
    strategy: str
    added_classes: tuple[str, ...]
    answers: tuple[Answer, ...]
    renames: tuple[ClassRename, ...]
    secret: str
    cleared_rows: frozenset[int]
    latest_check: str | None
    check_end_revision: str | None

    @property
    def revision(self) -> str:
        """A digest that changes with the answers, the class renames and the strategy."""
        state = json.dumps([self.answers, self.renames, self.strategy])
        return hashlib.sha256(state.encode()).hexdigest()[:16]

    @property
    def active_check(self) -> str | None:
        """The name of the blind check in progress, if any."""
        return self.latest_check if self.check_end_revision is None else None

    @property
    def resumable_check(self) -> str | None:
        """The name of the latest check, if it has ended and the job has not changed since."""
        return self.latest_check if self.check_end_revision == self.revision else None

    @property
    def labels_by_row(self) -> dict[int, str]:
        """The labels from `answers`, without the file's."""
        return collect_labels(self.answers)

    @property
    def skipped_rows(self) -> list[int]:
        """The sorted rows whose answers are all skips."""
        return sorted({answer.row for answer in self.answers} - self.labels_by_row.keys())

    def apply_renames(self, name: str | None) -> str | None:
        """Return the current name of the file's class `name`, or None if it was removed."""
        for old_name, new_name in self.renames:
            name = new_name if name == old_name else name
        return name


def collect_labels(answers: Iterable[Answer]) -> dict[int, str]:
    """Return each row's latest label. A later skip does not remove a label."""
    return {answer.row: answer.label for answer in answers if answer.label is not None}
