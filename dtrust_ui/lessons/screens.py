"""One screen of a lesson: its slides, its typeset text, and its validation against the demo."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import isfinite
from typing import NamedTuple

from dtrust_core import InputError
from dtrust_ui.demos.common.base import Demo
from dtrust_ui.lessons import claims
from dtrust_ui.lessons.demo_state import STEP_KEY, DemoState
from dtrust_ui.lessons.selection import Selection, format_metric
from dtrust_ui.lessons.typesetting import PLACEHOLDER, Typesetter, format_unknown_name


class Slide(NamedTuple):
    """One of the successive views of a screen. Next goes from each to the following one.

    Attributes:
        is_explained: Whether the explanation is shown, which it is on the last slide only.
    """

    state: DemoState
    selection: Selection
    is_explained: bool = False


@dataclass(frozen=True)
class LessonScreen:
    """One `[[stop]]` of a lesson file. docs/lesson-files.md describes the fields.

    Attributes:
        page_name: The key of the demo in `DEMOS` or `FIGURES`.
        before: The state that is shown first.
        after: The state that is shown with the explanation.
        is_figure: Whether the screen shows one large figure, instead of the demo's whole page.
        exercise: The `try` field: an interaction to try.
        focus_panel_index: The panel to show where only one fits, or None for the default.
        panels, layers: Keys, or None for all.
    """

    page_name: str
    before: DemoState
    after: DemoState
    is_figure: bool = False
    exercise: str = ""
    focus_panel_index: int | None = None
    heading: str = ""
    text: str = ""
    equation: str = ""
    question: str = ""
    choices: Sequence[str] = ()
    answer: str = ""
    explanation: str = ""
    panels: Sequence[str] | None = None
    layers: Sequence[str] | None = None
    builds: Sequence[Sequence[str]] = ()
    controls: Sequence[str] = ()
    holds_for: Sequence[str] = ()
    claims: Sequence[str] = ()
    general_claims: Sequence[str] = ()

    @property
    def demo(self) -> Demo:
        return self.before.demo

    @property
    def layer_colours(self) -> dict[str, str]:
        before, after = self.before.compute_summary(), self.after.compute_summary()
        return after.layer_colours | before.layer_colours

    @cached_property
    def slides(self) -> list[Slide]:
        """The first view, one for each build, and one for the explanation if there is any.

        A question has no slide for a build: its builds all appear with the explanation.
        """
        typesetter = self.build_typesetter(self.before)
        for typeset in self._list_typesetting_calls(typesetter):
            typeset()
        built_keys = [key for keys in self.builds for key in keys]
        complete = Selection(
            None if self.panels is None else tuple(self.panels),
            None if self.layers is None else (*self.layers, *built_keys),
            metric_names=tuple(sorted(typesetter.readout_names)),
        )
        slides = []
        for index in range(1 if self.question else len(self.builds) + 1):
            hidden_keys = tuple(key for keys in self.builds[index:] for key in keys)
            selection = replace(
                complete, hidden_layer_keys=hidden_keys, shows_outcome=not self.question
            )
            slides.append(Slide(self.before, selection))
        return slides + [Slide(self.after, complete, is_explained=True)] * bool(self.explanation)

    def compute_aspect(self) -> float:
        """Return the width / height of the selected panels in one row, the same for all slides."""
        aspects = self.before.compute_summary().aspects
        return sum(aspect for key, aspect in aspects if self.panels is None or key in self.panels)

    def build_typesetter(self, state: DemoState) -> Typesetter:
        """Return a typesetter for which `{now.NAME}` starts at its value in `state`."""
        format_metric = partial(self._format_metric, state)
        # A whole-page screen may use any LaTeX command, as it may have been written for KaTeX.
        return Typesetter(self.layer_colours, format_metric, is_strict=self.is_figure)

    def fill_placeholders(self, text: str) -> str:
        """Return `text` with each placeholder replaced by its value, where `now` is `before`."""
        return PLACEHOLDER.sub(lambda match: self._format_metric(self.before, match[1]), text)

    def _format_metric(self, state: DemoState, reference: str, is_operand: bool = False) -> str:
        if reference.startswith("now."):
            value = state.compute_metric(reference.removeprefix("now."))
        elif not isfinite(value := claims.evaluate_term(reference, self.before, self.after)):
            raise InputError(
                f"{reference} has no value in this run: it is {value}, as for an event that "
                "never happens"
            )
        return format_metric(value, is_operand)

    def _list_typesetting_calls(self, typesetter: Typesetter) -> list[Callable[[], object]]:
        texts = (self.heading, self.text, self.question, self.explanation, self.exercise)
        return [
            *(partial(typesetter.format_markdown, text) for text in (*texts, *self.choices)),
            partial(typesetter.format_equation, self.equation),
        ]

    def find_errors(self) -> Iterator[str]:
        """Yield a message for each invalid step, name or formula, and each false claim.

        This runs the demo for `before` and `after` only.
        """
        states = self.before, self.after
        try:
            panel_keys = [key for state in states for key in state.compute_summary().panel_keys]
        except InputError as error:
            yield str(error)
            return
        layer_keys = [*(self.layers or ()), *(key for keys in self.builds for key in keys)]
        control_keys = [*self.before.controls, STEP_KEY]
        for kind, names, valid_names in (
            ("panel", self.panels or (), dict.fromkeys(panel_keys)),
            ("layer", layer_keys, self.layer_colours),
            ("control", [*self.controls, *self.holds_for], control_keys),
        ):
            unknown_names = (name for name in names if name not in valid_names)
            yield from (format_unknown_name(kind, name, valid_names) for name in unknown_names)
        if self.general_claims and claims.SEED_KEY not in control_keys:
            yield f"'general_claims' needs a 'seed' control, and '{self.page_name}' has none"
        texts = "\n".join([self.text, self.equation, self.question, self.explanation])
        checks: list[Callable[[], object]] = [
            self.before.check_step,
            self.after.check_step,
            *(partial(self.fill_placeholders, match[0]) for match in PLACEHOLDER.finditer(texts)),
            *self._list_typesetting_calls(self.build_typesetter(self.before)),
            *(partial(claims.check_claim_names, claim, *states) for claim in self.general_claims),
        ]
        for check in checks:
            try:
                check()
            except InputError as error:
                yield str(error)
        yield from filter(None, (claims.find_claim_error(claim, *states) for claim in self.claims))

    def find_generality_errors(self) -> Iterator[str]:
        """Check `holds_for` and `general_claims` of a valid screen. This runs the demo often."""
        yield from claims.find_range_errors(self.claims, self.holds_for, self.before, self.after)
        yield from claims.find_seed_errors(self.general_claims, self.before, self.after)
