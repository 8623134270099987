"""The game: a student selects the queries, and is scored against a strategy on the same data."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from urllib.parse import parse_qs, urlencode

import numpy as np

from dtrust_core import InputError, Run, Strategy
from dtrust_core.quota import Quota, RoomBusyError, apply_quota, get_current_quota
from dtrust_core.simulation import Dataset
from dtrust_core.strategies.base import Pool
from dtrust_core.strategies.function import FunctionStrategy
from dtrust_core.strategies.random import FixedScoreCriterion
from dtrust_core.svm import Model
from dtrust_core.worker_pool import Priority
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Animation, Panel, PointerGesture, ScatterLayer
from dtrust_ui.controls import strategies
from dtrust_ui.controls.declarations import Control, ControlValues, HiddenControl, Slider
from dtrust_ui.controls.url import QueryParams, build_query_params, parse_index, parse_query_params
from dtrust_ui.demos.common import caption_text, legend, runs, shared_controls
from dtrust_ui.demos.common.base import Action, BuildOptions, Demo, DemoResult
from dtrust_ui.demos.common.heatmaps import build_class_heatmap
from dtrust_ui.demos.common.layer_builder import LayerBuilder
from dtrust_ui.demos.common.settings import RunSettings
from dtrust_ui.demos.common.side_by_side import build_side_by_side_charts, build_side_by_side_result
from dtrust_ui.demos.common.user_dataset import UserDataset
from dtrust_ui.demos.side_by_side.demo import build_default_strategy
from dtrust_ui.workers import run_within_quota

UNLABELLED_STYLE = replace(theme.UNKNOWN_CLASS, radius=2.4)
MAX_FUNCTION_SECONDS = 2  # of CPU time, for the score of a function from `--strategies`
SEED_HELP = "The same link gives the same board."


@dataclass(frozen=True)
class FixedOrder(Strategy):
    """Queries `pool_indices`, in order."""

    pool_indices: tuple[int, ...]

    def criterion(
        self, pool: Pool, model: Model, previous: FixedScoreCriterion | None
    ) -> FixedScoreCriterion:
        scores = np.zeros(len(pool.view))
        scores[list(self.pool_indices)] = np.arange(len(self.pool_indices), 0, -1)
        return FixedScoreCriterion(scores)


@dataclass(frozen=True, kw_only=True)
class GameSettings(RunSettings):
    rival: str  # the opposing strategy's name
    picks: str  # the clicked pool indices, separated by spaces


def declare_controls(
    values: ControlValues, user_data: UserDataset | None = None
) -> Iterator[Control]:
    for control in shared_controls.declare_data_controls(values, user_data, gesture_key="picks"):
        if control.key == "seed":
            control = replace(
                control, description="Board (seed)", expander_label="", help=SEED_HELP
            )
        yield control
    yield strategies.build_strategy_choice("rival", "Play against", "dtrust")
    yield Slider("budget", "Labels each", 15, 3, 40, 1)
    for control in (shared_controls.C, shared_controls.LENGTH_SCALE, shared_controls.KERNEL):
        yield replace(control, expander_label=shared_controls.SVM_EXPANDER)
    yield shared_controls.FIT_INTERCEPT
    yield HiddenControl("picks", "Picks", "")


def _list_valid_picks(settings: GameSettings, data: Dataset) -> tuple[int, ...]:
    """Return the distinct pool indices of unlabelled points in `settings.picks`, in order."""
    pool, initial = data.pool, set(data.initial)
    indices = dict.fromkeys(parse_index(token, len(pool)) for token in settings.picks.split())
    picks = [index for index in indices if index is not None and pool[index] not in initial]
    return tuple(picks[: settings.budget])


def parse_picks(values: ControlValues) -> tuple[int, ...]:
    """Return the pool indices of the valid picks in `values`, without duplicates."""
    settings = GameSettings.from_values(values)
    return _list_valid_picks(settings, runs.load_plane_dataset(settings))


@dataclass(frozen=True)
class Board:
    """The settings of a game without the picks and the opponent. Scores on one are comparable."""

    name: str  # the settings, as a URL query string

    @classmethod
    def from_values(cls, values: ControlValues) -> Board:
        board_values = {
            key: value for key, value in values.items() if key not in ("picks", "rival")
        }
        return cls(urlencode(build_query_params(board_values, declare_controls), doseq=True))

    @property
    def query_params(self) -> QueryParams:
        return parse_qs(self.name)

    @cached_property
    def values(self) -> ControlValues:
        return parse_query_params(self.query_params, declare_controls)

    @property
    def settings(self) -> GameSettings:
        return GameSettings.from_values(self.values)

    @property
    def data(self) -> Dataset:
        return runs.load_plane_dataset(self.settings)

    @property
    def title(self) -> str:
        data_control, *other_controls = declare_controls(self.values)
        changed_controls = [
            control
            for control in other_controls
            if control.key in self.query_params.keys() - {"seed", "budget"}
        ]
        parts = [data_control.format_value(self.settings.data), f"board {self.settings.seed}"]
        parts.append(f"{self.settings.budget} labels")
        return ", ".join(
            [
                *parts,
                *(
                    control.format_assignment(self.values[control.key])
                    for control in changed_controls
                ),
            ]
        )

    def compute_score(self, picks: tuple[int, ...]) -> float | None:
        """Return the score of the pool indices `picks`, or None if the game is unfinished."""
        if len(picks) < _compute_budget(self.settings, self.data):
            return None
        return _compute_score(_run_picks(self.data, picks, self.settings))

    def compute_strategy_scores(self) -> dict[str, float]:
        """Return each strategy's score by title, omitting any that raises `InputError`."""
        scores = {}
        for name, title in strategies.get_strategy_titles().items():
            with suppress(RoomBusyError):
                strategy = build_default_strategy(name, self.settings)
                if (score := _get_strategy_score(self, strategy)) is not None:
                    scores[title] = score
        return scores


@lru_cache(maxsize=2048)
def _get_strategy_score(board: Board, strategy: Strategy | str) -> float | None:
    """A student can choose the board, so a user's function has a quota even for the teacher."""
    is_user_function = isinstance(strategy, FunctionStrategy)
    compute = partial(_compute_strategy_score, board, strategy)
    try:
        with apply_quota(Quota(MAX_FUNCTION_SECONDS) if is_user_function else get_current_quota()):
            return run_within_quota(compute, Priority.HIGH)
    except RoomBusyError:
        raise
    except InputError:
        return None


def _compute_strategy_score(board: Board, strategy: Strategy | str) -> float:
    return _compute_score(runs.run_strategy(board.data, strategy, board.settings))


def _compute_budget(settings: GameSettings, data: Dataset) -> int:
    """Return the number of picks in a game: the setting, limited by the unlabelled pool."""
    return min(settings.budget, len(data.pool) - len(data.initial))


def _run_picks(data: Dataset, picks: tuple[int, ...], settings: GameSettings) -> Run:
    return runs.run_strategy(data, FixedOrder(picks), replace(settings, budget=len(picks)))


def _compute_score(run: Run) -> float:
    """Return the mean test accuracy over all steps, as a percentage with one decimal."""
    return round(100 * float(run.accuracy.mean()), 1)


def build_result(
    settings: GameSettings, user_data: UserDataset | None, options: BuildOptions
) -> DemoResult:
    """Build the board while picks remain, and then both runs side by side."""
    data = runs.load_plane_dataset(settings, user_data)
    picks, budget = _list_valid_picks(settings, data), _compute_budget(settings, data)
    options = options._replace(step=None)  # the score needs every step
    student = LayerBuilder(data, _run_picks(data, picks, settings), options)
    if len(picks) < budget:
        return _build_board_result(student, budget - len(picks))
    strategy = build_default_strategy(settings.rival, settings, user_data)
    baseline = LayerBuilder(data, runs.run_strategy(data, strategy, settings), options)
    return _build_final_result(baseline, student)


def _build_board_result(student: LayerBuilder, remaining_count: int) -> DemoResult:
    """Draw the current SVM. The payload must not reveal the class of an unlabelled point."""
    data, grid, model = student.data, student.grid, student.steps[-1].model
    labelled = student.labelled_indices
    unlabelled_xy = data.X[np.setdiff1d(student.run.pool, labelled)]
    scatters = [
        ScatterLayer.from_points(
            unlabelled_xy[np.lexsort(unlabelled_xy.T)],  # the original order is by class
            UNLABELLED_STYLE,
            tooltip="click to get its label",
            is_background=True,
        ),
        *(
            ScatterLayer.from_points(
                data.X[labelled[data.y[labelled] == code]],
                theme.build_labelled_style(student.style_indices[code], 5.5),
                tooltip=f"class {name}",
            )
            for code, name in enumerate(data.class_names)
        ),
    ]
    panel = Panel(
        "Your SVM so far",
        grid.extent,
        build_class_heatmap([student.view.predict_class_codes(model)], data.class_names),
        [grid.build_boundary_layer([student.view.decision(model)])],
        scatters,
    )
    caption = (
        f"<b>{caption_text.format_count(remaining_count, 'label')} left.</b> "
        "Click the grey point whose label would teach the SVM most. The score is accuracy on "
        "hidden test points, averaged over all steps, so early picks count most.<br>By keyboard: "
        "focus the picture, aim with the arrow keys, press Enter."
    )
    entries = [*legend.build_class_entries(data.class_names), *legend.POOL, *legend.BOUNDARY]
    return DemoResult(Animation([panel], [caption], legend=entries, pointer_mode="click"), {}, {})


def _build_numbered_panel(title: str, builder: LayerBuilder) -> Panel:
    """Build the standard panel, with each query's ordinal number on its point."""
    queries = builder.run.queries
    is_visible = np.arange(len(queries)) < builder.query_counts[:, None]
    texts = np.where(is_visible, np.arange(1, len(queries) + 1).astype(str), "").tolist()
    ordinals = layers.build_labels("", builder.data.X[queries], texts, size=0.9)
    panel = builder.build_panel(title, builder.build_class_heatmap())
    return replace(panel, texts=[*panel.texts, ordinals])


def _build_final_result(baseline: LayerBuilder, student: LayerBuilder) -> DemoResult:
    title = baseline.run.strategy.title
    builders, titles = {"left": baseline, "right": student}, {"left": title, "right": "You"}
    score, baseline_score = _compute_score(student.run), _compute_score(baseline.run)
    outcome = (
        "You win"
        if score > baseline_score
        else "A draw"
        if score == baseline_score
        else f"{title} wins"
    )
    captions = [
        f"<b>{outcome}:</b> your mean test accuracy is <b>{score}%</b>, "
        f"against <b>{baseline_score}%</b>.<br>"
        f"After {caption_text.format_count(count, 'label')} you had {student.accuracy[count]:.0%} "
        f"and {title} had {baseline.accuracy[count]:.0%}. Numbers give the order of the picks, and "
        "faint points now show their true class."
        for count in student.query_counts
    ]
    animation = Animation(
        [_build_numbered_panel(titles[side], builder) for side, builder in builders.items()],
        captions,
        baseline.format_step_labels(),
        build_side_by_side_charts(builders, titles),
        baseline.build_legend(),
    )
    return build_side_by_side_result(animation, builders, None)


def _handle_click(
    settings: GameSettings, user_data: UserDataset | None, gesture: PointerGesture
) -> ControlValues:
    """Append the nearest unlabelled point to the picks, if one is close and the budget allows."""
    data = runs.load_plane_dataset(settings, user_data)
    picks = _list_valid_picks(settings, data)
    is_labelled = np.isin(data.pool, data.initial)
    is_labelled[list(picks)] = True
    available = np.flatnonzero(~is_labelled)
    hit_index = gesture.find_nearest_index(data.X[data.pool[available]], tolerance=0.06)
    if hit_index is None or len(picks) == settings.budget:
        return {}
    return {"picks": " ".join(map(str, [*picks, available[hit_index]]))}


def _is_unfinished(values: ControlValues, user_data: UserDataset | None) -> bool:
    """Return whether picks remain, so that a build runs no opponent and draws one frame."""
    settings = GameSettings.from_values(values)
    data = runs.load_plane_dataset(settings, user_data)
    return len(_list_valid_picks(settings, data)) < _compute_budget(settings, data)


def _clear_picks(settings: GameSettings) -> ControlValues:
    return {"picks": ""} if settings.picks else {}


GAME = Demo(
    declare_controls,
    GameSettings,
    build_result,
    on_gesture=_handle_click,
    actions=[Action("Start again", "replay", _clear_picks)],
    is_cheap=_is_unfinished,
    priority=Priority.HIGH,
)
