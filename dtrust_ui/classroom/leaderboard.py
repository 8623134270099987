"""The class's games. A student's entry on a board is their first game, from its first pick."""

import threading
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from dtrust_core import InputError
from dtrust_ui.classroom.changes import ChangeTimes

MAX_NICKNAME_LENGTH = 24
MAX_PLAYERS, MAX_ENTRIES = 2000, 20_000

type Picks = tuple[int, ...]  # pool indices, in the order in which they were clicked


class Entry(NamedTuple):
    """One student's game. `score` is the mean test accuracy in percent, or None if unfinished."""

    picks: Picks
    score: float | None


class Leaderboard:
    """The entries and nicknames of a room. The methods are thread-safe.

    A board's name is its settings as a query string.
    """

    def __init__(self, change_times: ChangeTimes) -> None:
        self._record_change = change_times.record_change
        self._entries: dict[str, dict[str, Entry]] = {}  # by board name, then student id
        self._nicknames: dict[str, str] = {}  # by student id
        self._banned_nicknames: set[str] = set()  # normalised
        self._lock = threading.Lock()

    def record_game(
        self,
        student_id: str,
        board_name: str,
        picks: Picks,
        compute_score: Callable[[], float | None],
    ) -> Entry:
        """Store `picks` if they extend the student's unfinished entry, and return the entry.

        `compute_score` returns the score of `picks`, and is called only if they extend the entry.
        """
        entry = self.get_entry(student_id, board_name)
        is_extension = len(picks) > len(entry.picks) and picks[: len(entry.picks)] == entry.picks
        if entry.score is not None or not is_extension:
            return entry
        extended_entry = Entry(picks, compute_score())
        with self._lock:
            if not entry.picks and sum(map(len, self._entries.values())) >= MAX_ENTRIES:
                raise InputError("this room's leaderboard is full")
            entries = self._entries.setdefault(board_name, {})
            if entries.get(student_id, entry) is entry:  # unless another tab has replaced it
                entries[student_id] = extended_entry
                self._record_change("picks" if extended_entry.score is None else "scores")
            return entries[student_id]

    def get_entry(self, student_id: str, board_name: str) -> Entry:
        """Return the student's entry on the board. Before their first pick, it has none."""
        return self._entries.get(board_name, {}).get(student_id, Entry((), None))

    def get_entries(self, board_name: str) -> dict[str, Entry]:
        """Return a copy of the board's entries, by student id."""
        with self._lock:
            return dict(self._entries.get(board_name, {}))

    def list_boards(self) -> list[str]:
        """Return the names of the boards, the one with the most entries first."""
        with self._lock:
            return sorted(self._entries, key=lambda name: -len(self._entries[name]))

    def list_scores(self, board_name: str) -> list[tuple[str, float]]:
        """Return the nickname, or "" without one, and the score of each finished game."""
        nicknames = self.get_nicknames()
        return [
            (nicknames.get(student_id, ""), entry.score)
            for student_id, entry in self.get_entries(board_name).items()
            if entry.score is not None
        ]

    def get_nicknames(self) -> dict[str, str]:
        """Return a copy of the nicknames, by student id."""
        with self._lock:
            return dict(self._nicknames)

    def set_nickname(self, student_id: str, nickname: str, reserved: Iterable[str] = ()) -> None:
        """Set a student's nickname, with its whitespace collapsed.

        Raise InputError if it is empty, too long or unprintable, or if it matches another
        student's, a banned one or one of `reserved`, ignoring case and Unicode variants.
        """
        nickname = " ".join(nickname.split())
        if not 0 < len(nickname) <= MAX_NICKNAME_LENGTH or not nickname.isprintable():
            raise InputError(f"A nickname has 1 to {MAX_NICKNAME_LENGTH} visible characters.")
        with self._lock:
            others = [name for other_id, name in self._nicknames.items() if other_id != student_id]
            taken = {*map(_normalise_nickname, [*others, *reserved]), *self._banned_nicknames}
            if _normalise_nickname(nickname) in taken:
                raise InputError("That nickname is taken: choose another.")
            if len(others) >= MAX_PLAYERS:
                raise InputError("This room's leaderboard is full.")
            self._nicknames[student_id] = nickname
            self._record_change("scores")

    def ban_nickname(self, nickname: str) -> None:
        """Remove `nickname` and forbid it. Its owner's scores remain, without a nickname."""
        with self._lock:
            self._banned_nicknames.add(_normalise_nickname(nickname))
            self._nicknames = {
                student_id: name for student_id, name in self._nicknames.items() if name != nickname
            }
            self._record_change("scores")

    def build_document(self) -> dict[str, Any]:
        """Return this object's part of `Room.build_document`."""
        with self._lock:
            return {
                "games": [
                    {"board": board_name, "student": student_id, **entry._asdict()}
                    for board_name, entries in self._entries.items()
                    for student_id, entry in entries.items()
                ],
                "nicknames": dict(self._nicknames),
                "banned_nicknames": sorted(self._banned_nicknames),
            }

    def load_document(self, document: Mapping[str, Any]) -> None:
        for game in document["games"]:
            entry = Entry(tuple(game["picks"]), game["score"])
            self._entries.setdefault(game["board"], {})[game["student"]] = entry
        self._nicknames = dict(document["nicknames"])
        self._banned_nicknames = set(document["banned_nicknames"])

    def build_csv_rows(self) -> list[dict[str, object]]:
        """Return one row per finished game, with or without a nickname."""
        nicknames = self.get_nicknames()
        return [
            {
                "board": board_name or "default",
                "nickname": nicknames.get(student_id, ""),
                "mean test accuracy": entry.score,
                "picks": " ".join(map(str, entry.picks)),
            }
            for board_name in self.list_boards()
            for student_id, entry in self.get_entries(board_name).items()
            if entry.score is not None
        ]


def _normalise_nickname(nickname: str) -> str:
    return unicodedata.normalize("NFKC", nickname).casefold()
