"""Transactions on the job store's SQLite file: durability, the size quota and schema upgrades."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from math import inf
from pathlib import Path

from dtrust_core.labelling.schema import FORMAT_VERSION, MIGRATIONS
from dtrust_core.quota import get_current_quota
from dtrust_core.validation import InputError

STORE_FULL_MESSAGE = (
    "This room's space for labelling jobs is full. Delete a job, or ask your teacher."
)


@contextmanager
def open_transaction(path: Path) -> Iterator[sqlite3.Connection]:
    """Hold the write lock of the database at `path`, which is created or upgraded if necessary.

    The transaction is committed and synced to disk on exit, or rolled back on an exception.

    Raises:
        InputError: If the file is unusable, has a newer format or would exceed the current quota.
    """
    max_bytes = get_current_quota().store_bytes
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as db, db:
            db.execute("PRAGMA foreign_keys = ON")
            db.execute("PRAGMA synchronous = EXTRA")
            # Overwrite deleted content. A write-ahead log would retain copies, so none is used.
            db.execute("PRAGMA secure_delete = ON")
            if not path.stat().st_size:
                db.execute("PRAGMA auto_vacuum = FULL")
            db.execute("BEGIN IMMEDIATE")
            _upgrade_schema(db, path)
            if max_bytes < inf:
                (page_size,) = db.execute("PRAGMA page_size").fetchone()
                db.execute(f"PRAGMA max_page_count = {int(max_bytes // page_size)}")
            yield db
    except (OSError, sqlite3.DatabaseError) as error:
        if max_bytes < inf and getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
            raise InputError(STORE_FULL_MESSAGE) from error
        raise InputError(f"Cannot use the job store {path}: {error}.") from error


def _upgrade_schema(db: sqlite3.Connection, path: Path) -> None:
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > FORMAT_VERSION:
        raise InputError(
            f"The job store {path} has format {version}, from a newer D-TRUST Lab; this "
            f"one reads format {FORMAT_VERSION}. Upgrade, or set DTRUST_DATA_DIR elsewhere."
        )
    for new_version, statements in enumerate(MIGRATIONS[version:], version + 1):
        for statement in (*statements, f"PRAGMA user_version = {new_version}"):
            db.execute(statement)
