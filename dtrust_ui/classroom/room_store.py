"""A room's file, in the format that docs/teaching.md describes."""

import json
import sqlite3
from itertools import count
from pathlib import Path
from threading import Lock

from dtrust_core import InputError
from dtrust_ui.classroom.room import Room

FORMAT_VERSION = 1


class RoomStore:
    """The first room file in `directory` that no other server has open. It stays locked.

    Raises:
        InputError: If that file is unusable or has a newer format. It is left unchanged.
    """

    def __init__(self, directory: Path) -> None:
        self._lock = Lock()
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        for number in count(1):
            self.path = directory / f"room-{number}.sqlite"
            if not self.path.exists():
                self.path.touch(0o600)
            self.path.chmod(0o600)
            self._db = sqlite3.connect(self.path, timeout=0, check_same_thread=False)
            try:
                self._prepare_database()
                return
            except sqlite3.DatabaseError as error:
                self.close()
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise self._build_error(error) from error

    def _prepare_database(self) -> None:
        # The last two pragmas leave no copy of a room that has ended.
        self._db.executescript("""
            PRAGMA locking_mode = EXCLUSIVE;
            PRAGMA journal_mode = TRUNCATE;
            PRAGMA secure_delete = ON;
            BEGIN EXCLUSIVE; COMMIT""")
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            self.close()
            raise self._build_error(f"its format {version} needs a newer D-TRUST Lab")
        if version == 0:
            self._db.executescript(f"""
                BEGIN;
                CREATE TABLE room (id INTEGER PRIMARY KEY, document TEXT NOT NULL);
                PRAGMA user_version = {FORMAT_VERSION};
                COMMIT""")

    def load_room(self) -> Room | None:
        """Return the stored room, or None if there is none."""
        try:
            row = self._db.execute("SELECT document FROM room").fetchone()
            return Room.from_document(json.loads(row[0])) if row else None
        except (sqlite3.DatabaseError, ValueError, LookupError, TypeError) as error:
            raise self._build_error(repr(error)) from error

    def save_room(self, room: Room) -> None:
        """Replace the stored room in one transaction, or raise `sqlite3.DatabaseError`."""
        with self._lock, self._db:
            self._db.execute("REPLACE INTO room VALUES (1, ?)", [json.dumps(room.build_document())])

    def close(self) -> None:
        self._db.close()

    def _build_error(self, reason: object) -> InputError:
        return InputError(
            f"cannot open the room in {self.path}: {reason}. Move that file to start a new room."
        )


active_store: RoomStore | None = None  # `dtrust --room` sets it, with `room.active_room`
