"""Control declarations, their URL encoding and the settings dataclasses."""

import random
from dataclasses import fields, replace
from urllib.parse import parse_qs, urlencode

import pytest
from demo_helpers import list_test_values

from dtrust_core.scenes import SCENES
from dtrust_ui.comparison import compare_page, sweep
from dtrust_ui.controls.declarations import Choice, MultiSelect, resolve_values
from dtrust_ui.controls.player_controls import apply_player_changes, build_control_specs
from dtrust_ui.controls.url import build_query_params, find_query_errors, parse_query_params
from dtrust_ui.demos.common.shared_controls import SCENE_SLIDERS
from dtrust_ui.demos.dtrust.charts import PHASES
from dtrust_ui.demos.dtrust.demo import DTRUST
from dtrust_ui.demos.game.demo import GAME
from dtrust_ui.demos.registry import DEMOS

SETTINGS_TYPES = {demo.form: demo.settings_type for demo in (*DEMOS.values(), GAME)} | {
    compare_page.declare_controls: compare_page.CompareSettings
}
FORMS = [*SETTINGS_TYPES, sweep.declare_controls]


def get_module_name(form):
    return form.__module__


def sample_values(form, count):
    rng = random.Random(1)
    for _ in range(count):
        values = {}
        for control in form(values):
            value = rng.choice(list_test_values(control))
            values[control.key] = [value] if isinstance(control, MultiSelect) else value
        yield values


@pytest.mark.parametrize("form", FORMS, ids=get_module_name)
def test_values_round_trip_through_a_url(form):
    for values in sample_values(form, 20):
        query_params = parse_qs(urlencode(build_query_params(values, form), doseq=True))
        assert parse_query_params(query_params, form) == values
        assert find_query_errors(query_params, form) == []


@pytest.mark.parametrize("form", SETTINGS_TYPES, ids=get_module_name)
def test_every_control_has_a_settings_field(form):
    scene_keys = {slider.key for slider in SCENE_SLIDERS}
    for values in sample_values(form, 20):
        settings = SETTINGS_TYPES[form].from_values(values)
        by_key = {f.name.removesuffix("_"): getattr(settings, f.name) for f in fields(settings)}
        assert all(by_key[key] == values[key] for key in values.keys() - scene_keys)


@pytest.mark.parametrize("form", FORMS, ids=get_module_name)
def test_urls_are_independent_of_all_labels(form):
    def reworded_form(values):
        for control in form(values):
            if isinstance(control, Choice):
                labels = {value: f"New {label}" for value, label in control.options.items()}
                control = replace(control, options=labels)
            yield control

    for values in sample_values(form, 10):
        query_params = build_query_params(values, form)
        assert build_query_params(values, reworded_form) == query_params
        assert parse_query_params(query_params, reworded_form) == values


def test_released_url_survives_rewording(monkeypatch):
    monkeypatch.setitem(PHASES, "discover", PHASES["discover"]._replace(label="Explore"))
    monkeypatch.setitem(SCENES, "moons", SCENES["moons"]._replace(title="Crescents"))
    released = parse_qs("data=Moons&phases=Discovery+only")
    values = parse_query_params(released, DTRUST.form)
    assert (values["data"], values["phases"]) == ("moons", "discover")
    assert build_query_params(values, DTRUST.form) == released

    [spec] = (spec for spec in build_control_specs(DTRUST.form, values) if spec["key"] == "phases")
    url_value = spec["texts"][spec["labels"].index("Explore")]
    defaults = resolve_values(DTRUST.form, {})
    assert url_value == "Discovery only"
    assert (
        apply_player_changes(DTRUST.form, defaults, {"phases": url_value})["phases"] == "discover"
    )


@pytest.mark.parametrize(
    ("query_string", "expected"),
    [
        (
            "phases=Explore",
            "'phases' cannot be 'Explore', so it is at its default. It takes 'both'",
        ),
        ("eta=99", "'eta' cannot be '99', so it is at its default. It takes a number from 1 to 6."),
        ("eta=nan", "'eta' cannot be 'nan'"),
        ("budget=", "'budget' cannot be ''"),
        ("lens=maybe", "It takes true or false."),
        ("phase=Both", "'phase' is not a setting here"),
        ("data=Iris&overlap=2", "'overlap' is not a setting here"),
    ],
)
def test_unusable_parameter_is_reported(query_string, expected):
    query_params = parse_qs(f"C=3&{query_string}", keep_blank_values=True)
    [error] = find_query_errors(query_params, DTRUST.form)
    assert expected in error
    assert parse_query_params(query_params, DTRUST.form)["C"] == 3


def test_page_shows_unusable_parameters_as_text_until_the_next_change(open_page):
    page = open_page("D-TRUST?budget=5&step=2&phases=**x**&pin=budget%3D5%26eta%3D99")
    alert = page.get_by_role("alert")
    assert "In this link, 'phases' cannot be '**x**'" in alert.inner_text()
    assert "pinned run, 'eta' cannot be '99'" in alert.inner_text()
    page.get_by_role("combobox", name="Phases").select_option(label="Ranking only")
    page.get_by_text("'phases' cannot be").wait_for(state="detached")
    assert "phases=Ranking+only" in page.url
