"""Finding, parsing and validating lesson files. Each `[[stop]]` table of the TOML is a screen."""

import os
import re
import reprlib
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args, get_origin

from dtrust_core import InputError
from dtrust_ui.controls.declarations import resolve_with_errors
from dtrust_ui.demos.common.base import Demo
from dtrust_ui.demos.registry import DEMOS, FIGURES
from dtrust_ui.lessons.demo_state import DemoState, ResultBuilder
from dtrust_ui.lessons.screens import LessonScreen
from dtrust_ui.lessons.typesetting import PLACEHOLDER, PLAIN_TYPESETTER, find_placeholder_errors
from dtrust_ui.paths import APP_DIRECTORY, LESSONS_VARIABLE

_parse_toml = lru_cache(maxsize=128)(tomllib.loads)  # the result must not be modified

BUILTIN_DIRECTORY = APP_DIRECTORY / "lessons"
TYPE_DESCRIPTIONS = {
    str: "a quoted string",
    bool: "true or false",
    dict: "a table in braces",
    list: "a non-empty list",
    list[str]: "a non-empty list of quoted strings",
    list[list[str]]: "a non-empty list of lists of quoted strings",
}
PANEL_INDICES = {"left": 0, "right": 1}  # by the value of `look_at`
LESSON_FIELDS = {
    "title": str,
    "summary": str,
    "remember": list[str],
    "optional": bool,
    "stop": list,
}
MARKDOWN_FIELDS = ("heading", "text", "question", "explanation", "try")
QUESTION_FIELDS = ("question", "choices", "answer", "explanation")
# Any of these makes a screen one large figure.
FIGURE_FIELDS = ("text", "equation", "panels", "layers", "builds", "controls")
OPTIONAL_LIST_FIELDS = ("layers", "builds", "controls", "holds_for")  # these may be empty
SCREEN_FIELDS = {
    **dict.fromkeys(["page", *MARKDOWN_FIELDS, "equation", "answer", "look_at"], str),
    **dict.fromkeys(["before", "after"], dict),
    **dict.fromkeys(["choices", "panels", "layers", "controls"], list[str]),
    "builds": list[list[str]],
    **dict.fromkeys(["holds_for", "claims", "general_claims"], list[str]),
}


@dataclass(frozen=True)
class Lesson:
    """A lesson file whose top-level fields are valid.

    Attributes:
        summary: The question that the lesson opens with, as plain text.
        remember: The points of the closing screen, as Markdown.
        is_optional: Whether the lesson is outside the main path.
        screen_tables: The unvalidated `[[stop]]` tables. Validating one runs its demo, so
            `load_screen` does that on demand.
    """

    path: Path
    title: str
    summary: str
    remember: list[str]
    is_optional: bool
    screen_tables: list[Any]

    @classmethod
    def read(cls, path: Path) -> Lesson:
        """Read the file at `path`. Raise InputError if it or a top-level field is invalid."""
        fields, errors = _validate_lesson_fields(_read_toml(path))
        if errors:
            raise InputError(f"lesson {path.name}: {'; '.join(errors)}")
        return cls(
            path,
            fields["title"],
            fields.get("summary", ""),
            fields.get("remember", []),
            fields.get("optional", False),
            fields["stop"],
        )

    @property
    def name(self) -> str:
        """The value of the `lesson` query parameter."""
        return self.path.stem

    @property
    def screen_count(self) -> int:
        """The number of screens, including the closing one that `remember` adds."""
        return len(self.screen_tables) + bool(self.remember)

    def load_screen(self, screen_number: int, build: ResultBuilder = Demo.build) -> LessonScreen:
        """Return screen `screen_number`, from 1, or raise an InputError with all its errors."""
        screen, errors = _parse_screen(self.screen_tables[screen_number - 1], build)
        if errors or not screen:
            raise InputError(f"lesson {self.path.name}, stop {screen_number}: {'; '.join(errors)}")
        return screen


def find_lesson_paths() -> dict[str, Path]:
    """Return each lesson's path by its name, the file's stem, in natural order.

    A file in the directory `$DTRUST_LESSONS` replaces the built-in lesson whose name is the same,
    apart from its number.
    """
    directory = os.environ.get(LESSONS_VARIABLE)
    paths = list(Path(directory).glob("[!.]*.toml")) if directory else []
    replaced_names = {_strip_number(path.stem) for path in paths}
    paths += [
        path
        for path in BUILTIN_DIRECTORY.glob("*.toml")
        if _strip_number(path.stem) not in replaced_names
    ]
    return {path.stem: path for path in sorted(paths, key=_get_natural_sort_key)}


def read_valid_lessons() -> list[Lesson]:
    """Return the lessons in order, except those that `Lesson.read` rejects."""
    lessons = []
    for path in find_lesson_paths().values():
        with suppress(InputError):
            lessons.append(Lesson.read(path))
    return lessons


def find_lesson_path(name: str) -> Path | None:
    """Return the path of the lesson `name`, or else of one that differs only in its number."""
    paths = find_lesson_paths()
    matches = (path for path in paths.values() if _strip_number(path.stem) == _strip_number(name))
    return paths.get(name) or next(matches, None)


def _strip_number(name: str) -> str:
    return re.sub(r"^\d+-", "", name)


def _get_natural_sort_key(path: Path) -> str:
    """Pad the numbers in the stem with zeros, so that 2 sorts before 10."""
    return re.sub(r"\d+", lambda match: match[0].zfill(9), path.stem)


def find_lesson_errors(path: Path, checks_generality: bool = False) -> Iterator[str]:
    """Yield a message for each error in the file at `path`. This runs each screen's demo.

    With `checks_generality`, also check `holds_for` and `general_claims`, which takes many runs.
    """
    try:
        table = _read_toml(path)
    except InputError as error:
        yield str(error)
        return
    fields, errors = _validate_lesson_fields(table)
    yield from (f"lesson {path.name}: {message}" for message in errors)
    for number, screen_table in enumerate(fields.get("stop", []), 1):
        screen, errors = _parse_screen(screen_table)
        if screen and checks_generality and not errors:
            errors = list(screen.find_generality_errors())
        yield from (f"lesson {path.name}, stop {number}: {message}" for message in errors)


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return _parse_toml(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(
            f"lesson {path.name}: the encoding must be UTF-8, "
            f"got byte {error.object[error.start]:#04x} at offset {error.start}"
        ) from None
    except (tomllib.TOMLDecodeError, OSError) as error:
        raise InputError(f"lesson {path.name}: {error}") from None


def _validate_lesson_fields(table: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    fields, errors = _validate_fields(table, LESSON_FIELDS, ("title", "stop"))
    for markdown in fields.get("remember", []):
        try:
            PLAIN_TYPESETTER.format_markdown(markdown)
        except InputError as error:
            errors.append(f"in 'remember', {error}")
    return fields, errors


def _parse_screen(
    table: Any, build: ResultBuilder = Demo.build
) -> tuple[LessonScreen | None, list[str]]:
    """Return the screen, or None if it cannot be built, and all errors that can be detected."""
    if not isinstance(table, dict):
        return None, [f"each stop must be a table that starts with [[stop]], got {table!r}"]
    is_question = "text" not in table or table.keys() & {"question", "choices", "answer"}
    required_names = ("page", *(QUESTION_FIELDS if is_question else ()))
    fields, errors = _validate_fields(table, SCREEN_FIELDS, required_names)
    choices, answer, look_at = (
        fields.get("choices", []),
        fields.get("answer"),
        fields.get("look_at"),
    )
    if choices and "answer" in fields and answer not in choices:
        errors.append(f"'answer' must be one of the choices {choices}, got {answer!r}")
    if len(set(choices)) < len(choices):
        errors.append(f"'choices' must be distinct, got {choices}")
    if any(map(PLACEHOLDER.search, choices)):
        errors.append(f"'choices' must not contain a placeholder, got {choices}")
    if look_at not in (None, *PANEL_INDICES):
        errors.append(f"'look_at' must be 'left' or 'right', got {look_at!r}")
    for text in (*(fields.get(name, "") for name in MARKDOWN_FIELDS), *choices):
        errors += find_placeholder_errors(text)
    demo_states, state_errors = _parse_demo_states(fields, build)
    screen = None
    if demo_states and all(name in fields for name in ("before", "after") if name in table):
        converted_names = ("page", "before", "after", "try", "look_at")
        screen = LessonScreen(
            fields["page"],
            *demo_states,
            is_figure=any(name in table for name in FIGURE_FIELDS),
            exercise=fields.get("try", ""),
            focus_panel_index=PANEL_INDICES.get(look_at or ""),
            **{name: value for name, value in fields.items() if name not in converted_names},
        )
        errors += screen.find_errors()
    return screen, list(dict.fromkeys(errors + state_errors))


def _parse_demo_states(
    fields: dict[str, Any], build: ResultBuilder
) -> tuple[tuple[DemoState, DemoState] | None, list[str]]:
    """Return the `before` and `after` states, or None, and the errors. `after` extends `before`."""
    if "page" not in fields:
        return None, []
    demos = DEMOS | FIGURES
    if fields["page"] not in demos:
        return None, [f"'page' must be one of {', '.join(demos)}, got {fields['page']!r}"]
    demo, states, errors = demos[fields["page"]], [], []
    before = {"step": demo.initial_step} | fields.get("before", {})
    for values in (before.copy(), before | fields.get("after", {})):
        step = values.pop("step")
        if type(step) is not int:
            errors.append(f"'step' must be an integer, got {step!r}")
        settings, setting_errors = resolve_with_errors(demo.form, values)
        states.append(DemoState(demo, settings, step, build))
        errors += setting_errors
    return None if errors else (states[0], states[1]), errors


def _validate_fields(
    table: dict[str, Any], types: dict[str, Any], required_names: Sequence[str]
) -> tuple[dict[str, Any], list[str]]:
    """Return the valid fields of `table`, and an error for each invalid or missing one."""
    valid_fields, errors = {}, []
    for name, value in table.items():
        if name not in types:
            errors.append(f"unknown field '{name}': choose from {', '.join(types)}")
        elif _has_type(value, types[name]) or (value == [] and name in OPTIONAL_LIST_FIELDS):
            valid_fields[name] = value
        else:
            expected = TYPE_DESCRIPTIONS[types[name]]
            errors.append(f"'{name}' must be {expected}, got {reprlib.repr(value)}")
    errors += [f"'{name}' is missing" for name in required_names if name not in table]
    return valid_fields, errors


def _has_type(value: Any, expected_type: Any) -> bool:
    """Return whether `value` is of `expected_type`, such as list[str]. An empty list is not."""
    if value == [] or not isinstance(value, get_origin(expected_type) or expected_type):
        return False
    return all(_has_type(item, inner) for inner in get_args(expected_type) for item in value)
