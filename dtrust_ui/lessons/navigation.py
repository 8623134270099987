"""Positions in the course, and the position to which each button of a slide leads."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from dtrust_ui.controls.url import QueryParams, parse_index
from dtrust_ui.demos.common.base import Demo
from dtrust_ui.lessons.demo_state import ResultBuilder
from dtrust_ui.lessons.loader import Lesson, read_valid_lessons
from dtrust_ui.lessons.screens import LessonScreen, Slide

LAST_BUILD = "last"  # selects a screen's last slide without running its demo


class Position(NamedTuple):
    """The query parameters that select a slide. An empty one is omitted.

    Attributes:
        lesson: The lesson's name, or "" for the list of lessons.
        stop: The screen's number, from 1. The number after the last is the closing screen.
        build: The slide's index, or `LAST_BUILD`. On a question, 1 is the answer without a guess.
        guess: The index of the user's choice.
    """

    lesson: str = ""
    stop: str = ""
    build: str = ""
    guess: str = ""

    @classmethod
    def from_query_params(cls, query_params: QueryParams) -> Position:
        return cls(*(query_params.get(name, [""])[-1] for name in cls._fields))

    @property
    def query_params(self) -> QueryParams:
        return {name: [value] for name, value in self._asdict().items() if value}


@dataclass(frozen=True)
class LessonView:
    """One slide of a lesson, as one user sees it.

    Attributes:
        screen: For the closing screen, which has no figure, the screen before it.
        choice: The user's item of `screen.choices`, if any. In a room it can precede the answer.
    """

    lesson: Lesson
    screen_number: int
    screen: LessonScreen
    slide_index: int
    choice: str | None = None

    @classmethod
    def from_position(
        cls, lesson: Lesson, position: Position, build: ResultBuilder = Demo.build
    ) -> LessonView:
        """Load the screen at `position`. An invalid parameter selects the first screen or slide."""
        screen_number = parse_index(position.stop, lesson.screen_count + 1) or 1
        screen = lesson.load_screen(min(screen_number, len(lesson.screen_tables)), build)
        last_index = len(screen.slides) - 1
        if screen_number > len(lesson.screen_tables):
            return cls(lesson, screen_number, screen, last_index)
        if (choice_index := parse_index(position.guess, len(screen.choices))) is not None:
            return cls(lesson, screen_number, screen, last_index, screen.choices[choice_index])
        slide_index = parse_index(position.build, last_index + 1) or 0
        is_last = position.build == LAST_BUILD
        return cls(lesson, screen_number, screen, last_index if is_last else slide_index)

    @property
    def id(self) -> str:
        return f"{self.lesson.name} {self.screen_number} {self.slide_index}"

    @property
    def slide(self) -> Slide:
        return self.screen.slides[self.slide_index]

    @property
    def is_closing(self) -> bool:
        return self.screen_number > len(self.lesson.screen_tables)

    @property
    def has_question(self) -> bool:
        return bool(self.screen.question) and not self.is_closing

    @property
    def is_asking(self) -> bool:
        return self.has_question and not self.slide.is_explained

    @property
    def is_last(self) -> bool:
        """Whether this is the lesson's last slide."""
        is_last_slide = self.slide_index == len(self.screen.slides) - 1
        return is_last_slide and self.screen_number == self.lesson.screen_count

    def is_build_action(self, action: str) -> bool:
        """Return whether `action` only adds or removes layers, so that the settings remain."""
        index = self.slide_index + {"next": 1, "back": -1}.get(action, len(self.screen.slides))
        if self.is_closing or self.slide.is_explained or not 0 <= index < len(self.screen.slides):
            return False
        return not self.screen.slides[index].is_explained

    def find_adjacent_lesson(self, offset: int) -> Lesson | None:
        """Return the next (`offset` 1) or previous (-1) lesson of the same path, if any."""
        lessons = [
            lesson
            for lesson in read_valid_lessons()
            if lesson.is_optional == self.lesson.is_optional
        ]
        pairs = zip(lessons[::offset], lessons[::offset][1:], strict=False)
        return next((other for lesson, other in pairs if lesson.name == self.lesson.name), None)

    @cached_property
    def next_lesson(self) -> Lesson | None:
        return self.find_adjacent_lesson(1)

    @cached_property
    def targets(self) -> Mapping[str, Position]:
        """The position to which each action leads.

        The actions are "next", "back", "next_screen", "previous_screen", "ask_again" and
        "choose_INDEX".
        """
        start = Position(self.lesson.name, str(self.screen_number))
        targets = {"next_screen": start._replace(stop=str(self.screen_number + 1))}
        if self.screen_number == self.lesson.screen_count:
            targets["next_screen"] = Position(self.next_lesson.name if self.next_lesson else "")
        targets["next"] = targets["next_screen"]
        if self.slide_index < len(self.screen.slides) - 1:
            targets["next"] = start._replace(build=str(self.slide_index + 1))

        if self.screen_number > 1:
            previous_stop = str(self.screen_number - 1)
            targets["previous_screen"] = Position(self.lesson.name, previous_stop, LAST_BUILD)
        elif lesson := self.find_adjacent_lesson(-1):
            targets["previous_screen"] = Position(lesson.name, str(lesson.screen_count), LAST_BUILD)
        if self.slide_index and not self.is_closing:
            targets["back"] = start._replace(build=str(self.slide_index - 1 or ""))
        elif "previous_screen" in targets:
            targets["back"] = targets["previous_screen"]

        if self.has_question:
            targets["ask_again"] = start
        for index in range(len(self.screen.choices) if self.is_asking else 0):
            targets[f"choose_{index}"] = start._replace(guess=str(index))
        return targets
