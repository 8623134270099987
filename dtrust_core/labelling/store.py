"""`JobStore`: access control, and every operation that reads or changes a stored job."""

import hashlib
import json
import os
import secrets
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from platformdirs import user_data_path

from dtrust_core.labelling.database import STORE_FULL_MESSAGE, open_transaction
from dtrust_core.labelling.job import Answer, Job
from dtrust_core.quota import get_current_quota
from dtrust_core.strategies import DEFAULT_STRATEGY
from dtrust_core.tables.headings import JobSettings
from dtrust_core.validation import InputError, quote_text
lazy from dtrust_core.labelling.format_1 import convert_file

ACCESS_CONDITION = (
    "(:all OR owner = :owner OR id IN (SELECT job FROM guests WHERE guests.owner = :owner))"
)
RENAME_STATEMENTS = (
    "UPDATE answers SET label = :new WHERE job = :job AND label = :old",
    "UPDATE answers SET guess = :new WHERE job = :job AND guess = :old",
    "UPDATE OR IGNORE classes SET name = :new WHERE job = :job AND name = :old",
)
SET_CHECK_STATEMENT = "UPDATE jobs SET blind_check = ?, check_end_revision = ? WHERE id = ?"
NEW_JOB_QUOTA_FRACTION = 0.8  # the remainder is reserved for answers to existing jobs


class JobNotFoundError(InputError):
    """The job does not exist, or the user has no access to it. The two are indistinguishable."""


class StaleJobError(InputError):
    """The job has changed since the caller's snapshot, so the operation was not applied."""


class JobStore:
    """Labelling jobs in an SQLite file, which threads and processes can share.

    Each change is one transaction, and is on disk when its method returns. In every method, `user`
    is the caller's token, and `snapshot` is the job as that user last saw it. A user has access to
    the jobs that they created or were granted; any other job raises JobNotFoundError.

    Args:
        directory: The location of `jobs.sqlite`. The default is `DTRUST_DATA_DIR`, or else the
            platform's user data directory.
        has_full_access: Whether every user has access to every job.
    """

    def __init__(self, directory: Path | None = None, has_full_access: bool = False) -> None:
        self._has_full_access = has_full_access
        override = directory or os.environ.get("DTRUST_DATA_DIR")
        self.path = Path(override or user_data_path("dtrust-lab", appauthor=False)) / "jobs.sqlite"

    def create_job(
        self,
        user: str,
        name: str,
        *,
        table_data: bytes | None = None,
        builtin_dataset: str | None = None,
        label_column: str | None = None,
        settings: JobSettings | None = None,
        strategy: str = DEFAULT_STRATEGY,
        skipped_rows: Iterable[int] = (),
    ) -> Job:
        """Store a new job on either `table_data`, from `serialise_table`, or `builtin_dataset`.

        Each of `skipped_rows` is stored as a skip. `Job` documents the other parameters.
        """
        if (table_data is None) == (builtin_dataset is None):
            raise InputError(
                "exactly one of table_data and builtin_dataset is required, got "
                + ("neither" if table_data is None else "both")
            )
        job_id, secret = secrets.token_hex(8), secrets.token_hex(16)
        with open_transaction(self.path) as db:
            max_bytes = NEW_JOB_QUOTA_FRACTION * get_current_quota().store_bytes
            if self.path.stat().st_size + len(table_data or b"") > max_bytes:
                raise InputError(STORE_FULL_MESSAGE)
            db.execute(
                "INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, '[]', '{}', ?, ?, ?, NULL, NULL)",
                (
                    job_id,
                    _hash_token(user),
                    datetime.now(UTC).isoformat(),
                    name,
                    builtin_dataset,
                    label_column,
                    strategy,
                    (settings or JobSettings()).to_json(),
                    secret,
                ),
            )
            if table_data is not None:
                db.execute("INSERT INTO files VALUES (?, ?)", (job_id, table_data))
            skips = ((job_id, row) for row in skipped_rows)
            db.executemany("INSERT INTO answers (job, row) VALUES (?, ?)", skips)
            return _read_job(db, job_id)

    def list_job_names(self, user: str) -> dict[str, str]:
        """Return the accessible jobs' names by id: the user's own first, then newest first."""
        with open_transaction(self.path) as db:
            sql = (
                f"SELECT id, name FROM jobs WHERE {ACCESS_CONDITION} "
                "ORDER BY owner = :owner DESC, created DESC, rowid DESC"
            )
            return dict(db.execute(sql, {"owner": _hash_token(user), "all": self._has_full_access}))

    def grant_access(self, user: str, job_id: str, secret: str) -> None:
        """Give `user` permanent access to the job if `secret` matches. Otherwise do nothing."""
        with open_transaction(self.path) as db:
            db.execute(
                "INSERT OR IGNORE INTO guests SELECT id, ? FROM jobs WHERE id = ? AND pass = ?",
                (_hash_token(user), job_id, secret),
            )

    def load_job(self, user: str, job_id: str) -> Job:
        """Return the job, even if its migration fails, so that it can still be deleted."""
        with suppress(InputError):
            self._migrate_job(user, job_id)
        with self._open_job_transaction(user, job_id) as db:
            return _read_job(db, job_id)

    def load_table_data(self, user: str, job_id: str) -> bytes | None:
        """Return the serialised table, or None for a built-in data set.

        Raises:
            InputError: If the job is in format 1 and its migration fails.
        """
        self._migrate_job(user, job_id)
        with self._open_job_transaction(user, job_id) as db:
            record = db.execute("SELECT data FROM files WHERE job = ?", (job_id,)).fetchone()
            return record[0] if record else None

    def add_answer(
        self,
        user: str,
        job_id: str,
        row: int,
        label: str | None,
        prediction: str | None = None,
        check_name: str | None = None,
        snapshot: Job | None = None,
    ) -> None:
        """Append an `Answer` with these fields, unless it repeats the row's last answer.

        Raises:
            StaleJobError: If the row's label or a class name has changed since `snapshot`.
        """
        row = int(row)  # SQLite would store a NumPy integer as a blob
        if row < 0:
            raise InputError(f"row must be at least 0, got {row}")
        label = None if label is None else _validate_class_name(label)
        with self._open_job_transaction(user, job_id) as db:
            sql = "SELECT label FROM answers WHERE job = ? AND row = ? ORDER BY position DESC"
            previous_labels = [previous for (previous,) in db.execute(sql, (job_id, row))]
            if previous_labels[:1] == [label]:
                return
            if snapshot:
                _require_same_renames(db, snapshot)
                current_label = next(filter(None, previous_labels), None)
                if current_label is not None and current_label != snapshot.labels_by_row.get(row):
                    raise StaleJobError(
                        f"Another tab has labelled that row {quote_text(current_label)}, which "
                        "stands. To change it, open it under Answers."
                    )
                if check_name and check_name != _read_job(db, job_id).active_check:
                    prediction = check_name = None  # another tab has ended the check
            db.execute(
                "INSERT INTO answers VALUES (NULL, ?, ?, ?, ?, ?)",
                (job_id, row, label, prediction, check_name),
            )

    def undo_answer(self, user: str, snapshot: Job) -> None:
        """Delete the last answer of `snapshot`. Repeating the call has no effect.

        Raises:
            StaleJobError: If the answers have changed in any other way since `snapshot`.
        """
        with self._open_job_transaction(user, snapshot.id) as db:
            current_answers = _read_job(db, snapshot.id).answers
            if current_answers == snapshot.answers[:-1]:
                return
            if current_answers != snapshot.answers:
                raise StaleJobError(
                    "Another tab has changed the answers. Look again before you undo."
                )
            db.execute(
                "DELETE FROM answers "
                "WHERE position = (SELECT max(position) FROM answers WHERE job = ?)",
                (snapshot.id,),
            )

    def add_class(self, user: str, job_id: str, name: str) -> None:
        """Append `name` to `Job.added_classes`, unless it is already there."""
        with self._open_job_transaction(user, job_id) as db:
            db.execute(
                "INSERT OR IGNORE INTO classes VALUES (NULL, ?, ?)",
                (job_id, _validate_class_name(name)),
            )

    def rename_class(self, user: str, snapshot: Job, old_name: str, new_name: str | None) -> None:
        """Rename a class. A `new_name` in use merges the two; None removes it and its labels.

        Raises:
            StaleJobError: If a class name has changed since `snapshot`, or if anything has and
                this is a merge or a removal.
        """
        new_name = None if new_name is None else _validate_class_name(new_name)
        if new_name == old_name:
            return
        values = {"job": snapshot.id, "old": old_name, "new": new_name}
        with self._open_job_transaction(user, snapshot.id) as db:
            _require_same_renames(db, snapshot)
            current = _read_job(db, snapshot.id)
            _require_no_active_check(current, "change a class")
            file_classes = map(current.apply_renames, current.settings.classes)
            if new_name in {None, *file_classes, *(answer.label for answer in current.answers)}:
                _require_same_revision(current, snapshot)
            if new_name is None:
                _remove_answers(db, current, old_name)
            else:
                for statement in RENAME_STATEMENTS:
                    db.execute(statement, values)
            db.execute("DELETE FROM classes WHERE job = :job AND name = :old", values)
            db.execute("INSERT INTO renames VALUES (NULL, :job, :old, :new)", values)

    def set_strategy(self, user: str, job_id: str, strategy: str) -> None:
        """Set the job's strategy to a key of `STRATEGIES`. No blind check may be active."""
        with self._open_job_transaction(user, job_id) as db:
            _require_no_active_check(_read_job(db, job_id), "change the strategy")
            db.execute("UPDATE jobs SET strategy = ? WHERE id = ?", (strategy, job_id))

    def start_check(self, user: str, job_id: str) -> None:
        """Start a blind check, unless one is active."""
        with self._open_job_transaction(user, job_id) as db:
            name = _read_job(db, job_id).active_check or f"check-{secrets.token_hex(4)}"
            db.execute(SET_CHECK_STATEMENT, (name, None, job_id))

    def resume_check(self, user: str, snapshot: Job) -> None:
        """Make `snapshot.resumable_check` active again, so that its sample grows."""
        with self._open_job_transaction(user, snapshot.id) as db:
            current, name = _read_job(db, snapshot.id), snapshot.latest_check
            if name not in {current.active_check, current.resumable_check} - {None}:
                raise StaleJobError(
                    "The job has changed since that check ended. Start a new check."
                )
            db.execute(SET_CHECK_STATEMENT, (name, None, snapshot.id))

    def end_check(self, user: str, snapshot: Job) -> None:
        """End `snapshot.active_check`. A check that was started later stays active."""
        with self._open_job_transaction(user, snapshot.id) as db:
            current, name = _read_job(db, snapshot.id), snapshot.active_check
            if name and name == current.active_check:
                db.execute(SET_CHECK_STATEMENT, (name, current.revision, snapshot.id))

    def delete_job(self, user: str, job_id: str, snapshot: Job | None = None) -> None:
        """Delete the job, or raise StaleJobError if it has changed since `snapshot`."""
        with self._open_job_transaction(user, job_id) as db:
            if snapshot:
                _require_same_revision(_read_job(db, job_id), snapshot)
            db.execute("DELETE FROM jobs WHERE id = ?", (job_id,))

    def _migrate_job(self, user: str, job_id: str) -> None:
        """Convert the job if it is in format 1. The file is parsed outside any transaction."""
        with self._open_job_transaction(user, job_id) as db:
            if not _is_format_1(db, job_id):
                return
            name, label_column, ignored, options, upload, last_answered_row = db.execute(
                "SELECT name, label, ignored, options, data, "
                "(SELECT coalesce(max(row), -1) FROM answers WHERE answers.job = id) "
                "FROM jobs LEFT JOIN files ON files.job = id WHERE id = ?",
                (job_id,),
            ).fetchone()
        table_data, settings = None, "{}"
        if upload is not None:
            try:
                table_data, settings, row_count = convert_file(
                    upload, label_column, json.loads(ignored), json.loads(options)
                )
                if last_answered_row >= row_count:
                    raise IndexError(f"row {last_answered_row} has an answer, of {row_count} rows")
            except Exception as error:  # each parser has its own exception types
                raise InputError(
                    f"Cannot migrate the job {quote_text(name)} from store format 1: {error}. "
                    f"Its file and answers are unchanged in {self.path}."
                ) from error
        with self._open_job_transaction(user, job_id) as db:
            if _is_format_1(db, job_id):
                db.execute("UPDATE files SET data = ? WHERE job = ?", (table_data, job_id))
                db.execute(
                    "UPDATE jobs SET settings = ?, ignored = '[]', options = '{}' WHERE id = ?",
                    (settings, job_id),
                )

    @contextmanager
    def _open_job_transaction(self, user: str, job_id: str) -> Iterator[sqlite3.Connection]:
        """Open a transaction, or raise JobNotFoundError if `user` has no access to the job."""
        with open_transaction(self.path) as db:
            values = {"job": job_id, "owner": _hash_token(user), "all": self._has_full_access}
            if not db.execute(
                f"SELECT 1 FROM jobs WHERE id = :job AND {ACCESS_CONDITION}", values
            ).fetchone():
                raise JobNotFoundError("There is no such job. It may have been deleted.")
            yield db


def _is_format_1(db: sqlite3.Connection, job_id: str) -> bool:
    return db.execute("SELECT settings FROM jobs WHERE id = ?", (job_id,)).fetchone() == (None,)


def _read_job(db: sqlite3.Connection, job_id: str) -> Job:
    key = (job_id,)
    name, dataset, label_column, strategy, settings, secret, check_name, end_revision = db.execute(
        "SELECT name, builtin, label, strategy, settings, pass, blind_check, check_end_revision "
        "FROM jobs WHERE id = ?",
        key,
    ).fetchone()
    cleared_rows = db.execute("SELECT row FROM cleared_rows WHERE job = ?", key)
    classes = db.execute("SELECT name FROM classes WHERE job = ? ORDER BY position", key)
    answers = db.execute(
        "SELECT row, label, guess, blind_check FROM answers WHERE job = ? ORDER BY position", key
    )
    renames = db.execute("SELECT old, new FROM renames WHERE job = ? ORDER BY position", key)
    return Job(
        id=job_id,
        name=name,
        builtin_dataset=dataset,
        label_column=label_column,
        settings=JobSettings.from_json(settings or "{}"),
        strategy=strategy,
        added_classes=tuple(class_name for (class_name,) in classes),
        answers=tuple(map(Answer._make, answers)),
        renames=tuple(renames),
        secret=secret,
        cleared_rows=frozenset(row for (row,) in cleared_rows),
        latest_check=check_name,
        check_end_revision=end_revision,
    )


def _remove_answers(db: sqlite3.Connection, job: Job, class_name: str) -> None:
    """Delete the answers of a class, and every label that they had corrected.

    Otherwise a corrected answer, or the file's label, would apply again, now or after an undo.
    """
    sql = "SELECT row, max(position) FROM answers WHERE job = ? AND label = ? GROUP BY row"
    labels = job.labels_by_row
    for row, position in db.execute(sql, (job.id, class_name)).fetchall():
        values = {"job": job.id, "row": row, "position": position, "label": labels[row]}
        db.execute("INSERT OR IGNORE INTO cleared_rows VALUES (:job, :row)", values)
        if labels[row] == class_name:
            db.execute("DELETE FROM answers WHERE job = :job AND row = :row", values)
            continue
        # The row keeps its later label, so it also stays in the sample of its blind check.
        superseded = "job = :job AND row = :row AND position <= :position AND label NOT NULL"
        db.execute(f"DELETE FROM answers WHERE {superseded} AND blind_check IS NULL", values)
        db.execute(f"UPDATE answers SET label = :label WHERE {superseded}", values)
    # A later class of the same name must not make these predictions correct.
    db.execute("UPDATE answers SET guess = '' WHERE job = ? AND guess = ?", (job.id, class_name))


def _require_same_revision(current: Job, snapshot: Job) -> None:
    """Guard an irreversible action, which the user confirmed for `snapshot.revision` only."""
    if current.revision != snapshot.revision:
        raise StaleJobError(
            "Another tab has changed this job. Review it, and then repeat the action."
        )


def _require_same_renames(db: sqlite3.Connection, snapshot: Job) -> None:
    (count,) = db.execute("SELECT count(*) FROM renames WHERE job = ?", (snapshot.id,)).fetchone()
    if count != len(snapshot.renames):
        raise StaleJobError("Another tab has changed the classes. Look again, and then repeat it.")


def _require_no_active_check(job: Job, action: str) -> None:
    if job.active_check:
        raise InputError(f"A blind check is active. End it before you {action}.")


def _hash_token(user: str) -> str:
    """Return the digest that is stored for `user`, so that the file discloses no token."""
    if not user:
        raise InputError(f"user must be a non-empty token, got {user!r}")
    return hashlib.sha256(user.encode()).hexdigest()


def _validate_class_name(name: str) -> str:
    """Return `name` without surrounding whitespace, or raise InputError if it is blank."""
    if not str(name).strip():
        raise InputError("A class needs a name.")
    return str(name).strip()
