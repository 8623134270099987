"""When each part of a room last changed."""

import time
from typing import Literal

# "answers" is whether answers are visible, and "scores" includes the nicknames.
type Topic = Literal["activity", "questions", "votes", "answers", "picks", "scores"]
STUDENT_TOPICS: tuple[Topic, ...] = ("activity", "answers", "scores")  # those that a student sees


class ChangeTimes(dict[Topic, float]):
    """The `time.time()` of the latest change, by topic."""

    def record_change(self, topic: Topic) -> None:
        """Call this after the change, so that whoever reads the room later has seen it."""
        self[topic] = time.time()
