"""Builds demos from partial control values."""

from functools import partial

from dtrust_ui.controls.declarations import (
    Choice,
    HiddenControl,
    SelectSlider,
    Slider,
    resolve_values,
)
from dtrust_ui.demos.common import runs
from dtrust_ui.demos.dtrust.settings import DTrustSettings, build_strategy
from dtrust_ui.demos.registry import FIGURES
from dtrust_ui.renderers.matplotlib.text import SCRIPT_PATTERN


def build_result(demo, user_data=None, **given):
    values = resolve_values(partial(demo.form, user_data=user_data), given)
    return demo.build(values, user_data=user_data)


def compute_metrics(name, **values):
    return {key: row[0] for key, row in build_result(FIGURES[name], **values).metrics.items()}


def assert_no_raw_notation(demo, values, animation):
    """Only panels and charts draw "F_disc" with a subscript: other text would show it as typed."""
    controls = list(demo.form(values))
    texts = [demo.title, demo.description, *animation.captions, *animation.step_labels]
    texts += [*animation.cards, *(label for label, _ in animation.legend)]
    texts += [text for control in controls for text in (control.label, control.help)]
    texts += [text for each in controls for text in getattr(each, "options", {}).values()]
    assert [text for text in texts if SCRIPT_PATTERN.search(text)] == []


def run_dtrust(values):
    """Return the run behind the D-TRUST demo for resolved `values`."""
    settings = DTrustSettings.from_values(values)
    return runs.run_strategy(runs.load_dataset(settings), build_strategy(settings), settings)


def list_test_values(control):
    """Return a slider's minimum, default and maximum, or every value of another control."""
    match control:
        case Slider(minimum=minimum, maximum=maximum):
            return [minimum, control.default, maximum]
        case SelectSlider(options=options):
            first, *_, last = options
            return [first, control.default, last]
        case Choice(options=options):
            return list(options)
        case HiddenControl():
            return [control.default]
    return [False, True]
