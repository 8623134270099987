"""The HTML of a slide, and its options for frontend/screen.js: for the dashboard and the site."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path
from typing import Any

from dtrust_ui.lessons.demo_state import STEP_KEY
from dtrust_ui.lessons.navigation import LessonView
from dtrust_ui.lessons.typesetting import Typesetter
from dtrust_ui.shell.pages import STRATEGY_MAP

FONT_DIRECTORY = Path(__file__).parent / "fonts"
FONT_FILENAME = "math.woff2"
MAX_BESIDE_ASPECT = 2.1  # a wider figure is larger below the text than beside it
COLUMN_BREAK = "</div><div>"  # where text above a figure continues in a second column


@dataclass(frozen=True)
class SlideContext:
    """What a slide shows that depends on where it is shown, and to whom.

    Attributes:
        page_url: The relative URL of the demo's full page, with the current settings.
        is_static: Whether this is the static site, which omits `try` and loads no images.
        vote_counts: For the teacher of a room, the number of votes for each choice.
        labels: The footer's buttons to add or relabel, by action.
        status: Plain text below the choices.
    """

    page_url: str = ""
    is_static: bool = False
    vote_counts: Mapping[str, int] | None = None
    labels: Mapping[str, str] = frozendict()
    status: str = ""


def build_player_options(view: LessonView, context: SlideContext) -> dict[str, Any]:
    """Return the options of the player for `view`. The key "screen" is a `Screen` of screen.js."""
    screen = view.screen
    aspect = screen.compute_aspect()
    layout = (
        "page" if not screen.is_figure else "beside" if aspect <= MAX_BESIDE_ASPECT else "below"
    )
    return {
        "is_figure": screen.is_figure,
        "has_scrubber": STEP_KEY in screen.controls,
        "front": screen.focus_panel_index,
        "screen": {
            "id": view.id,
            "html": format_slide(view, context),
            "layout": "closing" if view.is_closing else layout,
            "aspect": aspect,
            "step": None if STEP_KEY in screen.holds_for else view.slide.state.step,
        },
    }


def format_slide(view: LessonView, context: SlideContext) -> str:
    """Return the header, the text and the footer of a slide."""
    typesetter = view.screen.build_typesetter(view.slide.state)
    typesetter = replace(typesetter, loads_images=not context.is_static)
    parts = (_format_closing if view.is_closing else _format_body)(view, context, typesetter)
    return (
        f"<header>{_format_header(view, context)}</header>"
        f'<div class="dt-screen-text" tabindex="-1"><div>{"".join(parts)}</div></div>'
        f"<footer>{_format_footer(view, context)}</footer>"
    )


def _format_button(action: str, html: str, css_class: str = "") -> str:
    return f'<button type="button" class="{css_class}" data-action="{action}">{html}</button>'


def _format_header(view: LessonView, context: SlideContext) -> str:
    number, count = view.screen_number, view.lesson.screen_count
    segments = '<i class="dt-done"></i>' * number + "<i></i>" * (count - number)
    link = f'<a data-action="explore" href="{escape(context.page_url)}">Full page</a>'
    return (
        f"<h1>{escape(view.lesson.title)} <span>· {number} of {count}</span></h1>"
        f"{link if context.page_url and not view.is_closing else ''}"
        f"{_format_button('present', 'Present')}"
        f'<div class="dt-progress" aria-hidden="true">{segments}</div>'
    )


def _format_body(view: LessonView, context: SlideContext, typesetter: Typesetter) -> Iterator[str]:
    screen, is_explained = view.screen, view.slide.is_explained
    format_markdown = typesetter.format_markdown
    is_answered = view.has_question and is_explained
    if view.screen_number == 1 and view.lesson.summary and not is_answered:
        yield f'<p class="dt-summary">{escape(view.lesson.summary)}</p>'
    if screen.heading:
        yield f"<h2>{format_markdown(screen.heading, is_inline=True)}</h2>"
    if view.is_asking:
        question = f'<div class="dt-question">{format_markdown(screen.question)}</div>'
        yield format_markdown(screen.text)
        yield COLUMN_BREAK + question if screen.text else question + COLUMN_BREAK
        yield _format_choices(view, context, typesetter)
        return
    equation = screen.equation and typesetter.format_equation(screen.equation)
    explanation = format_markdown(screen.explanation) if is_explained else ""
    if is_answered:
        yield _format_verdict(view, typesetter)
        yield "" if context.vote_counts is None else _format_choices(view, context, typesetter)
        yield COLUMN_BREAK + explanation + equation
    else:
        text = format_markdown(screen.text)
        if is_explained:  # the text is about the figure as it was before
            text = f'<div class="dt-asked">{text}</div>'
        yield text + COLUMN_BREAK + equation + explanation
    if screen.exercise and not context.is_static:
        # It takes its space from the first build, so that the text does not move.
        is_pending = view.slide_index < len(screen.slides) - 1
        exercise = format_markdown(screen.exercise)
        yield f'<div class="dt-try{" dt-pending" * is_pending}">{exercise}</div>'


def _format_verdict(view: LessonView, typesetter: Typesetter) -> str:
    """Return the question again, and its answer."""
    screen, css_class, verdict = view.screen, "dt-right", "Right" if view.choice else "Answer"
    if view.choice not in (None, screen.answer):
        css_class, verdict = "dt-wrong", "In fact"
    # The question keeps its values: it was asked about the state before the answer.
    question = typesetter.format_markdown(screen.question.replace("{now.", "{before."))
    answer = typesetter.format_markdown(screen.answer, is_inline=True).removesuffix(".")
    return (
        f'<div class="dt-asked">{question}</div>'
        f'<p class="dt-verdict {css_class}">{verdict}: {answer}.</p>'
    )


def _format_choices(view: LessonView, context: SlideContext, typesetter: Typesetter) -> str:
    """Return a button for each choice; or for the teacher of a room, a bar of its votes."""
    items = []
    for index, choice in enumerate(view.screen.choices):
        html = typesetter.format_markdown(choice, is_inline=True)
        if (counts := context.vote_counts) is None:
            css_class = "dt-chosen" if choice == view.choice else ""
            items.append(_format_button(f"choose_{index}", html, css_class))
        else:
            is_marked = view.slide.is_explained and choice == view.screen.answer
            share = counts[choice] / (sum(counts.values()) or 1)
            items.append(
                f'<p class="dt-votes" style="--share:{share:.0%}">'
                f"{'✓ ' * is_marked}{html}: <b>{counts[choice]}</b></p>"
            )
    status = f'<p class="dt-try">{escape(context.status)}</p>' if context.status else ""
    return (
        f'<div class="dt-choices" role="group" aria-label="Predict">{"".join(items)}</div>{status}'
    )


def _format_closing(
    view: LessonView, context: SlideContext, typesetter: Typesetter
) -> Iterator[str]:
    if view.lesson.summary:
        yield f'<p class="dt-summary">{escape(view.lesson.summary)}</p>'
    yield "<h2>What to remember</h2><ol>"
    yield from (f"<li>{typesetter.format_markdown(point)}</li>" for point in view.lesson.remember)
    yield "</ol>"
    if lesson := view.next_lesson:
        yield f'<p class="dt-try">Next: <b>{escape(lesson.title)}</b>. {escape(lesson.summary)}</p>'
    elif not view.lesson.is_optional:
        url = STRATEGY_MAP.path + ".html" * context.is_static
        yield f'<p>To end: <a href="{url}">every strategy, and where it fails</a>.</p>'


def _format_footer(view: LessonView, context: SlideContext) -> str:
    labels = {"back": "Back", "next": "Show the answer" if view.is_asking else "Next"}
    if view.is_last:
        labels["next"] = "Next lesson" if view.next_lesson else "All lessons"
    # Until the user has predicted, the choices are the primary buttons.
    is_primary = not view.is_asking or context.vote_counts is not None
    css_classes = {"next": "dt-primary" * is_primary}
    buttons = (
        _format_button(
            action,
            escape(label),
            css_classes.get(action, "" if action in view.targets else "dt-pending"),
        )
        for action, label in (labels | dict(context.labels)).items()
    )
    reset_button = _format_button("reset", "Go back to them")
    warning = f'<p class="dt-warning">The text is about other settings. {reset_button}</p>'
    return "".join(buttons) + warning
