"""The class's votes on the lessons' questions. A student has one vote per question."""

import threading
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from dtrust_ui.classroom.changes import ChangeTimes

MAX_VOTERS = 2000  # per question


class Question(NamedTuple):
    """The question of one lesson screen, and the key of its poll. Editing it starts a new poll.

    Attributes:
        lesson_name: The stem of the lesson's file.
        screen_number: The screen's position in the lesson, from 1.
        text: Markdown, with the placeholders filled in.
        answer: The correct item of `choices`.
    """

    lesson_name: str
    lesson_title: str
    screen_number: int
    text: str
    choices: tuple[str, ...]
    answer: str

    @property
    def heading(self) -> str:
        return f"{self.lesson_title}, question {self.screen_number}"

    @property
    def query_params(self) -> dict[str, list[str]]:
        """The parameters that open this question on the Lessons page."""
        return {"lesson": [self.lesson_name], "stop": [str(self.screen_number)]}


class Polls:
    """All polls of a room. The methods are thread-safe.

    Attributes:
        hides_answers: Whether students see an answer only once the teacher has revealed it.
    """

    def __init__(self, change_times: ChangeTimes) -> None:
        self._record_change = change_times.record_change
        self.hides_answers = True
        self._votes: dict[Question, dict[str, str]] = {}  # each choice by student id
        self._revealed: set[Question] = set()
        self._final_votes: set[tuple[Question, str]] = set()  # that student has seen the answer
        self._lock = threading.Lock()

    def open_poll(self, question: Question) -> None:
        """Add `question` to `list_questions`, keeping any votes."""
        with self._lock:
            if question not in self._votes:
                self._votes[question] = {}
                self._record_change("questions")

    def record_vote(self, student_id: str, question: Question, choice: str) -> None:
        """Record or replace a vote. It is ignored once the student could have seen the answer."""
        with self._lock:
            votes = self._votes.setdefault(question, {})
            has_capacity = student_id in votes or len(votes) < MAX_VOTERS
            if has_capacity and self.can_vote(student_id, question):
                votes[student_id] = choice
                if not self.hides_answers:
                    self._final_votes.add((question, student_id))
                self._record_change("votes")

    def set_hides_answers(self, hides_answers: bool) -> None:
        """Set `hides_answers`. False shows voters the answer, so it makes their votes final."""
        with self._lock:
            self.hides_answers = hides_answers
            if not hides_answers:
                for question, votes in self._votes.items():
                    self._final_votes.update((question, student_id) for student_id in votes)
            self._record_change("answers")

    def can_vote(self, student_id: str, question: Question) -> bool:
        """Return whether the student cannot have seen the answer, so that a vote would count."""
        return question not in self._revealed and (question, student_id) not in self._final_votes

    def reveal_answer(self, question: Question) -> None:
        self._revealed.add(question)
        self._record_change("answers")

    def reset_poll(self, question: Question) -> None:
        """Clear the votes on `question`, and undo `reveal_answer`."""
        with self._lock:
            self._votes[question] = {}
            self._revealed.discard(question)
            self._final_votes = {vote for vote in self._final_votes if vote[0] != question}
            self._record_change("answers")

    def get_vote(self, student_id: str, question: Question) -> str | None:
        return self._votes.get(question, {}).get(student_id)

    def list_votes(
        self, student_id: str, lesson_name: str, screen_number: int
    ) -> list[tuple[str, str, bool]]:
        """Return the text, the choice and `can_vote` for each of a student's votes on a screen."""
        with self._lock:
            return [
                (question.text, votes[student_id], self.can_vote(student_id, question))
                for question, votes in self._votes.items()
                if question.screen_number == screen_number
                and question.lesson_name == lesson_name
                and student_id in votes
            ]

    def is_revealed(self, question: Question) -> bool:
        return question in self._revealed

    def list_questions(self) -> list[Question]:
        """Return the questions that were opened or voted on, by lesson name and screen number."""
        with self._lock:
            return sorted(self._votes)

    def count_votes(self, question: Question) -> dict[str, int]:
        """Return the number of votes for each of `question.choices`, in that order."""
        with self._lock:
            counts = Counter(self._votes.get(question, {}).values())
        return {choice: counts[choice] for choice in question.choices}

    def build_document(self) -> dict[str, Any]:
        """Return this object's part of `Room.build_document`."""
        with self._lock:
            polls = [
                {
                    "question": question._asdict(),
                    "is_revealed": question in self._revealed,
                    "votes": dict(votes),
                    "final_voters": [
                        voter for voter in votes if (question, voter) in self._final_votes
                    ],
                }
                for question, votes in self._votes.items()
            ]
            return {"hides_answers": self.hides_answers, "polls": polls}

    def load_document(self, document: Mapping[str, Any]) -> None:
        self.hides_answers = document["hides_answers"]
        for poll in document["polls"]:
            fields = poll["question"]
            question = Question(**fields | {"choices": tuple(fields["choices"])})
            self._votes[question] = dict(poll["votes"])
            self._final_votes.update((question, voter) for voter in poll["final_voters"])
            if poll["is_revealed"]:
                self._revealed.add(question)

    def build_csv_rows(self) -> list[dict[str, object]]:
        """Return one row per question and choice. No row identifies a student."""
        return [
            {
                "lesson": question.lesson_title,
                "question": question.screen_number,
                "choice": choice,
                "is right": choice == question.answer,
                "votes": count,
            }
            for question in self.list_questions()
            for choice, count in self.count_votes(question).items()
        ]
