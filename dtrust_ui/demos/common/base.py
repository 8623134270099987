"""The declaration of a demo, and the result that it builds."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self

from dtrust_core.worker_pool import Priority
from dtrust_ui.animation.model import Animation, HandleDrag, PointerGesture
from dtrust_ui.animation.serialization import serialize_animations
from dtrust_ui.controls.declarations import Control, ControlValues, resolve_values
from dtrust_ui.demos.common.site_grids import SiteGrid, build_default_grid
from dtrust_ui.demos.common.user_dataset import UserDataset


class BuildOptions(NamedTuple):
    """Which parts of an animation to build.

    Attributes:
        step: The only step to build, for a preview; or None for all steps.
        include_point_values: Whether heatmaps include their exact value at each pool point,
            which makes the payload much larger.
        include_details: False for a preview that may omit what `Demo.detail_keys` names, and the
            metrics that only those parts need.
    """

    step: int | None = None
    include_point_values: bool = False
    include_details: bool = True

    @property
    def step_slice(self) -> slice:
        """The steps to draw, of a run that was simulated up to `step`."""
        return slice(None if self.step is None else -1, None)


ALL_STEPS = BuildOptions()


@dataclass(frozen=True, eq=False)
class DemoResult:
    """An animation and its downloads. In a preview, only the animation is meaningful.

    Attributes:
        table: The columns of the CSV download, by heading.
        metrics: By name, one number per step, or one for the whole run. Lessons quote and check
            them, so names and headings are public.
        script: A Python program that reproduces the result, if there is one.
        main_panel_index: The panel that is shown beside a pinned run by default.
        panel_captions: Captions by panel and step, if each panel shows a separate run.
        query_counts: The number of queries before each step, which aligns a pinned run.
    """

    animation: Animation
    table: Mapping[str, Any]
    metrics: Mapping[str, Any]
    script: str | None = None
    main_panel_index: int = 0
    panel_captions: Sequence[Sequence[str]] = ()
    query_counts: Sequence[int] = ()

    @cached_property
    def packed(self) -> bytes:
        """The serialised animation."""
        return serialize_animations(self.animation)

    @cached_property
    def _transformed_results(self) -> dict[ResultTransform, DemoResult]:
        return {}

    def apply_transform(self, transform: ResultTransform) -> DemoResult:
        """Return `transform(self)`, which is cached so that it is serialised only once."""
        if transform not in self._transformed_results:
            self._transformed_results[transform] = transform(self)
        return self._transformed_results[transform]


# Applied to whole runs and previews alike. It must be hashable, and its `repr` must identify it.
type ResultTransform = Callable[[DemoResult], DemoResult]


class DataForm(Protocol):
    """A `Form` with a data menu, whose controls can also depend on the user's data set."""

    def __call__(
        self, values: ControlValues, /, user_data: UserDataset | None = None
    ) -> Iterable[Control]: ...


class Settings(Protocol):
    """The typed values of a demo's controls."""

    @classmethod
    def from_values(cls, values: ControlValues) -> Self: ...


class Action[S: Settings](NamedTuple):
    """A toolbar button. It is disabled while `get_changes` returns no new control values."""

    label: str
    icon: str  # the name of a Material symbol
    get_changes: Callable[[S], ControlValues]


@dataclass(frozen=True, eq=False)
class Demo[S: Settings = Any]:
    """All that the dashboard, a lesson and the static site need to know about a demo.

    Attributes:
        form: Declares the controls.
        settings_type: The dataclass with one field per control.
        build_result: Builds the result from the settings and the user's data set, if any.
        initial_step: The step at which the player opens.
        on_gesture: Returns the control values that a click or drag on a panel changes.
        on_drag: Returns the control values that a drag of a `Handle` without slider keys changes.
        on_undo: Returns the control values that undo the last edit, for a demo whose URL lists its
            edits. Without it, the session remembers what each drag changed.
        actions: Additional toolbar buttons.
        pinned_defaults: Defaults that apply instead while a pinned run is shown.
        detail_keys: The controls and charts, and "strip", that the page shows only under More.
        site_grids: The runs that `dtrust publish` precomputes; see `get_site_grids`.
        is_cheap: Returns whether a build takes milliseconds and runs no user's code, so that a room
            needs no worker process for it.
        priority: That of a student's whole run in the queue for a worker process.
        title, description: A small figure's heading, and a sentence of Markdown on what it shows.
    """

    form: DataForm
    settings_type: type[S]
    build_result: Callable[[S, UserDataset | None, BuildOptions], DemoResult]
    initial_step: int = 0
    on_gesture: Callable[[S, UserDataset | None, PointerGesture], ControlValues] = lambda *_: {}
    actions: Sequence[Action[S]] = ()
    pinned_defaults: ControlValues = field(default_factory=dict)
    site_grids: Sequence[SiteGrid] = ()
    on_drag: Callable[[S, UserDataset | None, HandleDrag], ControlValues] = lambda *_: {}
    on_undo: Callable[[S], ControlValues] | None = None
    title: str = ""
    description: str = ""
    detail_keys: Sequence[str] = ()
    is_cheap: Callable[[ControlValues, UserDataset | None], bool] = lambda *_: False
    priority: Priority = Priority.NORMAL

    def build(
        self,
        values: ControlValues,
        options: BuildOptions = ALL_STEPS,
        user_data: UserDataset | None = None,
    ) -> DemoResult:
        """Build the result for resolved control `values`."""
        return self.build_result(self.settings_type.from_values(values), user_data, options)

    def has_changed_details(self, values: ControlValues) -> bool:
        """Return whether `values` sets a control of `detail_keys` to other than its default."""
        defaults = resolve_values(self.form, {})
        return any(values.get(key) != defaults.get(key) for key in self.detail_keys)

    def get_site_grids(self) -> Sequence[SiteGrid]:
        """Return `site_grids`, or else a default grid over the first sliders."""
        return self.site_grids or [build_default_grid(self.form)]
