"""The controls of the D-TRUST demo, and the settings that they produce."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Literal

from dtrust_core import DTrust, DTrustPlus
from dtrust_ui.controls import url_values
from dtrust_ui.controls.declarations import Choice, Control, ControlValues, HiddenControl, Slider
from dtrust_ui.demos.common import runs, shared_controls
from dtrust_ui.demos.common.settings import RunSettings
from dtrust_ui.demos.common.user_dataset import UserDataset
from dtrust_ui.demos.dtrust.charts import CHARTS, PHASES
from dtrust_ui.demos.dtrust.layers import LAYERS

ETA = Slider("eta", "when to start ranking", 1.5, 1.0, 6.0, 0.1, symbol="η")
LAMBDA = Slider("lambda", "weight of the class gap, at first", 2.0, 0.0, 6.0, 0.25, symbol="λ")
GAMMA = Slider("gamma", "weight of entropy, at first", 0.0, 0.0, 6.0, 0.25, symbol="γ")
SCHEDULE_CONTROLS = (
    Slider("turning_point", "Turning point T", 5, 0, 100, 1, help="γ is 0 up to T queries."),
    Slider("lambda_step", "λ falls per query, up to T", 0.01, 0.0, 0.1, 0.005),
    Slider("lambda_late_step", "λ falls per query, after T", 0.02, 0.0, 0.1, 0.005),
    Slider("gamma_step", "γ rises per query", 0.001, 0.0, 0.05, 0.001),
    Control(
        "normalise",
        "Normalise the evidence",
        False,
        help="Divide the discovery score's evidence by the mean number of support vectors "
        "per class, as the authors' code does.",
    ),
)
REPAIRS = {"repair_discovery": "Repair discovery", "repair_ranking": "Repair ranking"}
REPAIR_HELP = "Both together are D-TRUST+, which is this project's and not in the paper."
FULL_SPACE_ETA = 1.2  # the mean dual grows less with many features


@dataclass(frozen=True, kw_only=True)
class DTrustSettings(RunSettings):
    eta: float
    lambda_: float
    gamma: float
    phases: Literal["both", "discover", "rank"]
    turning_point: int
    lambda_step: float
    lambda_late_step: float
    gamma_step: float
    normalise: bool
    repair_discovery: bool
    repair_ranking: bool
    chart: str  # a key of CHARTS
    left: str  # a key of LAYERS
    right: str
    left_class: int = 0  # the class code, for a per-class layer
    right_class: int = 0
    support: Literal["largest", "none"] | int  # whose duals the rings show; an int is a class code
    lens: bool  # whether dense support vectors get a magnified inset
    probe: str  # the probed pool index, or "" for each step's query


def declare_controls(
    values: ControlValues, user_data: UserDataset | None = None
) -> Iterator[Control]:
    move_to_run = partial(replace, expander_label=shared_controls.RUN_EXPANDER)
    yield from shared_controls.declare_data_controls(values, user_data, gesture_key="probe")
    yield from map(move_to_run, shared_controls.declare_space_control(values, user_data))
    yield from (
        shared_controls.C,
        replace(
            ETA,
            default=FULL_SPACE_ETA if values.get("space") == "full" else ETA.default,
            help="Ranking starts once the mean dual has grown η-fold.",
        ),
        replace(LAMBDA, help="Higher draws discovery to boundaries. It falls with each query."),
        replace(GAMMA, help="Higher draws discovery to doubt, after T queries. It then rises."),
        shared_controls.LENGTH_SCALE,
        Choice(
            "phases",
            "Phases",
            "both",
            {key: option.label for key, option in PHASES.items()},
            url_values=url_values.PHASES,
            help="Run one alone, to see what it lacks.",
        ),
    )
    yield Choice(
        "chart",
        "Chart",
        "phases" if values["phases"] != "both" or values["data"] == "both-phases" else "rivals",
        {key: option.label for key, option in CHARTS.items()},
        url_values=url_values.CHARTS,
        is_view=True,
    )
    yield from (Control(key, label, False, help=REPAIR_HELP) for key, label in REPAIRS.items())
    yield shared_controls.LEARNER
    for control in _declare_layer_controls(values, runs.build_class_choice(values, user_data)):
        yield replace(control, expander_label="Layers", is_view=True)
    yield from (
        *(replace(control, expander_label="Schedule of λ and γ") for control in SCHEDULE_CONTROLS),
        replace(shared_controls.KERNEL, expander_label=shared_controls.SVM_EXPANDER),
        shared_controls.FIT_INTERCEPT,
        shared_controls.BUDGET,
        shared_controls.BATCH,
        HiddenControl("probe", "Probe", "", is_view=True),
    )


def _declare_layer_controls(values: ControlValues, class_choice: Choice) -> Iterator[Control]:
    for panel_index, (side, default) in enumerate((("left", "discover"), ("right", "rank"))):
        yield Choice(
            side,
            f"{side.title()} picture",
            default,
            {key: layer.label for key, layer in LAYERS.items()},
            url_values=url_values.LAYERS,
            panel_index=panel_index,
        )
        if LAYERS[values[side]].class_title:
            yield replace(
                class_choice,
                key=f"{side}_class",
                description="Its class m",
                panel_index=panel_index,
            )
    yield Choice(
        "support",
        "Support vectors",
        "largest",
        {
            "largest": "Largest dual in any class's problem",
            "none": "Hidden",
            **class_choice.options,
        },
        url_values={**url_values.SUPPORT_VECTORS, **class_choice.url_values},
    )
    yield Control("lens", "Magnify a crowd of them", True)


def build_strategy(settings: DTrustSettings) -> DTrust:
    """Return D-TRUST, or D-TRUST+ if a repair is on."""
    strategy = DTrust(
        eta=settings.eta,
        lambda0=settings.lambda_,
        gamma0=settings.gamma,
        phases=settings.phases,
        turning_point=settings.turning_point,
        lambda_step=settings.lambda_step,
        lambda_late_step=settings.lambda_late_step,
        gamma_step=settings.gamma_step,
        normalise=settings.normalise,
    )
    if not (settings.repair_discovery or settings.repair_ranking):
        return strategy
    return DTrustPlus(
        **asdict(strategy),
        repair_discovery=settings.repair_discovery,
        repair_ranking=settings.repair_ranking,
    )
