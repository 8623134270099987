"""States where Compare, which runs the library's defaults, differs from the demos and lessons."""

from collections.abc import Iterable

from dtrust_core import STRATEGIES, SVM, Strategy
from dtrust_core.scenes import SCENES
from dtrust_ui.demos.common.settings import DataSettings
from dtrust_ui.demos.common.shared_controls import LENGTH_SCALE
from dtrust_ui.demos.common.user_dataset import UserDataset
from dtrust_ui.demos.side_by_side.demo import build_default_strategy

PARAMETER_LABELS = {"eta": "η", "lambda0": "λ₀", "turning_point": "T", "floor_at_c": "Cₗ ≥ C"}


def format_demo_differences(
    strategy_names: Iterable[str], data: str, svm: SVM, user_data: UserDataset | None = None
) -> str:
    """Return plain text that names each differing default, or "" if there is none."""
    settings = DataSettings(data=data, seed=0, scene_changes={}, space="full")
    sentences = []
    for name in filter(STRATEGIES.__contains__, strategy_names):
        demo_strategy = build_default_strategy(name, settings, user_data)
        if isinstance(demo_strategy, Strategy):
            differences = [
                f"{PARAMETER_LABELS.get(key, key)} is {_format_value(value)} "
                f"(there {_format_value(getattr(demo_strategy, key))})"
                for key, value in vars(STRATEGIES[name]()).items()
                if value != getattr(demo_strategy, key)
            ]
            sentences += [f"For {demo_strategy.title}, {', '.join(differences)}."]
    if data in SCENES and svm.kernel == "rbf" and svm.length_scale != LENGTH_SCALE.default:
        length_scale = "automatic" if svm.length_scale is None else f"{svm.length_scale:g}"
        sentences.append(f"The length scale is {length_scale} (there {LENGTH_SCALE.default:g}).")
    introduction = "The settings here differ from those of the lessons and the strategies' pages."
    return " ".join([introduction, *sentences]) if sentences else ""


def _format_value(value: float | None) -> str:
    if value is None:  # only `turning_point` differs and can be None
        return "a tenth of the queries"
    return ("off", "on")[value] if isinstance(value, bool) else f"{value:g}"
