"""Lesson files: discovery, validation and placeholders."""

import re
from dataclasses import replace

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest
from threadpoolctl import threadpool_limits

from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Chart, Series
from dtrust_ui.controls.declarations import Slider, resolve_values
from dtrust_ui.demos.common.base import BuildOptions
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.registry import DEMOS, FIGURES
from dtrust_ui.lessons import loader
from dtrust_ui.lessons.loader import Lesson, find_lesson_errors, find_lesson_path, find_lesson_paths
from dtrust_ui.lessons.markup import SlideContext, format_slide
from dtrust_ui.lessons.navigation import LessonView, Position
from dtrust_ui.lessons.selection import Selection, build_readouts
from dtrust_ui.lessons.typesetting import PLAIN_TYPESETTER
from dtrust_ui.paths import APP_DIRECTORY, LESSONS_VARIABLE

FIGURE_LESSON = r"""title = "Lines"
remember = ["It is $a - b$."]
[[stop]]
page = "test_line"
heading = "A <b>line</b>"
text = "The [line](#line) has $y_0$ = {now.height}, from {before.height}."
equation = 'y = \term{line}{a} - {now.height} = {now.height}^2 < {now.height}'
panels = ["plot"]
builds = [["dot"], ["label"]]
controls = ["slope"]
holds_for = ["seed"]
before = { slope = -2.0 }
claims = ["before.height < 0"]
general_claims = ["before.seed_value > 8"]
"""
VALID_LESSON = """title = "Mine"
[[stop]]
page = "D-TRUST"
before = { C = 10 }
after = { step = 5 }
question = "Up?"
choices = ["Yes", "No"]
answer = "Yes"
explanation = "It found {after.rare_found}."
claims = ["after.accuracy > before.accuracy + 1"]
"""


def build_line_figure(slope, seed):
    marks = [
        layers.build_curves("line", [0, 1], [0, slope], "class1"),
        layers.build_curves("", [0, 1], [0, 0], "muted"),
        layers.build_points("dot", [1, slope], theme.NEXT_QUERY),
        layers.build_handle("dot", [1, slope], "the end", y_key="slope"),
        layers.build_labels("label", [1, slope], "end"),
    ]
    panels = [layers.build_panel(key, (0, 1, -2, 2), marks) for key in ("other", "plot")]
    result = build_figure_result(panels, "A line.", height=slope, seed_value=seed)
    chart = Chart("Chart", [Series.from_values("y", [0], [slope], "ink")], key="chart")
    return replace(result, animation=replace(result.animation, charts=[chart]))


LINE_CONTROLS = Slider("slope", "slope", 1.0, -2.0, 2.0, 0.5), Slider("seed", "seed", 0, 0, 99, 1)
LINE_FIGURE = declare_figure("A line", "", LINE_CONTROLS, build_line_figure)


@pytest.fixture
def write_lesson(tmp_path, monkeypatch):
    """Return a function that writes a lesson file, which can use the figure "test_line"."""
    monkeypatch.setitem(FIGURES, "test_line", LINE_FIGURE)

    def write_file(text):
        (tmp_path / "mine.toml").write_text(text, "utf-8")
        return tmp_path / "mine.toml"

    return write_file


@pytest.fixture
def lesson_directories(tmp_path, monkeypatch):
    """Empty directories for the built-in lessons and the teacher's."""
    directories = tmp_path / "builtin", tmp_path / "teacher"
    for directory in directories:
        directory.mkdir()
    monkeypatch.setattr(loader, "BUILTIN_DIRECTORY", directories[0])
    monkeypatch.setenv(LESSONS_VARIABLE, str(directories[1]))
    return directories


@pytest.mark.parametrize("name", find_lesson_paths())
def test_builtin_lesson_is_valid_and_its_claims_hold(name):
    errors = list(find_lesson_errors(find_lesson_paths()[name], checks_generality=True))
    assert not errors, "\n".join(errors)


def list_layer_keys(panel):
    return [layer.key for layer in (*panel.lines, *panel.scatters, *panel.texts, *panel.handles)]


def test_each_build_adds_its_layers(write_lesson):
    screen = Lesson.read(write_lesson(FIGURE_LESSON)).load_screen(1)
    animations = [slide.selection(build_line_figure(-2, 0)).animation for slide in screen.slides]
    assert [list_layer_keys(*animation.panels) for animation in animations] == [
        ["line", ""],
        ["line", "", "dot", "dot"],
        ["line", "", "dot", "label", "dot"],
    ]
    assert (animations[0].panels[0].key, animations[0].charts) == ("plot", [])
    assert animations[0].readouts == {"(height)": ["(−2)"], "height": ["−2"]}


def test_question_shows_its_builds_and_charts_with_the_answer(write_lesson):
    question = (
        'question = "?"\nchoices = ["A", "B"]\nanswer = "A"\nexplanation = "So."\nlayers = []'
    )
    path = write_lesson(FIGURE_LESSON.replace('panels = ["plot"]', question))
    asked, answered = (
        slide.selection(build_line_figure(1, 0)).animation
        for slide in Lesson.read(path).load_screen(1).slides
    )
    assert (list_layer_keys(asked.panels[0]), len(asked.charts)) == ([""], 0)
    assert list_layer_keys(answered.panels[0]) == ["", "dot", "label", "dot"]
    assert len(answered.charts) == 1
    named_chart = Selection(("chart",), shows_outcome=False)(build_line_figure(1, 0)).animation
    assert (len(named_chart.panels), len(named_chart.charts)) == (0, 1)


def test_equation_has_linked_terms_and_parenthesises_negative_operands(write_lesson):
    screen = Lesson.read(write_lesson(FIGURE_LESSON)).load_screen(1)
    typesetter = screen.build_typesetter(screen.before)
    mathml = typesetter.format_latex(screen.equation)
    assert re.sub("<.*?>", "", mathml) == "y=a−(−2)=(−2)2&lt;−2"
    assert f'data-key="line" style="--light:{theme.COLOURS["class1"][0]}' in mathml
    html = typesetter.format_markdown(f"{screen.heading} {screen.text}")
    assert re.sub("<.*?>", "", html) == "A &lt;b&gt;line&lt;/b&gt; The line has y0 = −2, from −2.\n"
    assert (html.count("data-readout"), html.count("data-key"), html.count("<math")) == (1, 1, 1)


@pytest.mark.parametrize(
    ("page_name", "metric_name"),
    [("Margins", "support_vectors"), ("D-TRUST", "accuracy"), ("Hinted SVM", "right_accuracy")],
)
def test_preview_has_the_readout_of_its_step(page_name, metric_name):
    demo = DEMOS[page_name]
    values = resolve_values(demo.form, {} if page_name == "Margins" else {"budget": 20})
    [expected] = build_readouts(demo.build(values), [metric_name]).values()
    assert len(np.unique(expected)) > 1
    preview = demo.build(values, BuildOptions(step=7))
    assert build_readouts(preview, [metric_name]) == {metric_name: [expected[7]]}


@pytest.mark.parametrize(
    ("original", "replacement", "message"),
    [
        ('["plot"]', '["plt"]', "unknown panel 'plt': choose from other, plot, chart"),
        ('["dot"]', '["dots"]', "unknown layer 'dots': choose from line, dot, label"),
        ('[["dot"], ["label"]]', '["dot"]', "'builds' must be a non-empty list of lists"),
        ("(#line)", "(#curve)", "unknown layer 'curve'"),
        ("term{line}", "term{curve}", "unknown layer 'curve'"),
        ('["slope"]', '["slop"]', "unknown control 'slop': choose from slope, seed, step"),
        ('["seed"]', '["sed"]', "unknown control 'sed'"),
        ("= {now.height},", "= {now.width},", "unknown metric 'width': choose from height"),
        ("before.seed_value", "before.width", "unknown metric 'width'"),
        ("y = ", r"\foo = ", r"invalid LaTeX in .*Unknown command .\\foo"),
        ("$y_0$", "$y_{0$", "invalid LaTeX in 'y_{0'"),
        ("$a - b$", "{now.height}", "in 'remember', a placeholder is valid only within"),
        ("text =", "answer =", "'question' is missing"),
        ('["seed"]', '["slope"]', "names 'slope', but with slope = 0.0 the claim .* is false"),
        ("> 8", "> 9", "'before.seed_value > 9' holds on only 10 of 20 seeds"),
    ],
)
def test_invalid_figure_screen_error_names_the_cause(original, replacement, message, write_lesson):
    assert list(find_lesson_errors(write_lesson(FIGURE_LESSON), checks_generality=True)) == []
    path = write_lesson(FIGURE_LESSON.replace(original, replacement))
    assert re.search(message, "\n".join(find_lesson_errors(path, checks_generality=True)))


def test_loading_a_screen_runs_only_its_own_settings(write_lesson, monkeypatch):
    calls = []

    def build_figure(slope, seed):
        calls.append((slope, seed))
        return build_line_figure(slope, seed)

    monkeypatch.setitem(FIGURES, "test_line", declare_figure("", "", LINE_CONTROLS, build_figure))
    other_screen = '[[stop]]\npage = "test_line"\ntext = "Other."'
    Lesson.read(write_lesson(FIGURE_LESSON + other_screen)).load_screen(1)
    assert calls == [(-2.0, 0)]


def test_user_lesson_is_listed_and_its_placeholders_are_filled(tmp_path, monkeypatch):
    (tmp_path / "mine.toml").write_bytes(VALID_LESSON.replace("\n", "\r\n").encode("utf-8-sig"))
    monkeypatch.setenv(LESSONS_VARIABLE, str(tmp_path))
    screen = Lesson.read(find_lesson_paths()["mine"]).load_screen(1)
    assert screen.fill_placeholders(screen.explanation) == "It found 3."


@pytest.mark.parametrize(
    ("original", "replacement", "message"),
    [
        ('"Up?"', '"Up?', "line 6"),
        ("[[stop]]", "[stop]", "'stop' must be a non-empty list"),
        ("question", "qestion", "unknown field 'qestion'"),
        ('answer = "Yes"', "", "'answer' is missing"),
        (
            'answer = "Yes"',
            'answer = "Maybe"',
            "'answer' must be one of the choices .* got 'Maybe'",
        ),
        ('"D-TRUST"', '"Trust"', "'page' must be one of Margins, .* got 'Trust'"),
        ("C = 10", "C = 11", "'C' cannot be 11: it takes 0.01, 0.015"),
        ("C = 10", "c = 10", "no setting 'c'"),
        ("step = 5", "step = 500", "'step' must be from 0 to 100, got 500"),
        ("rare_found", "rare", "unknown metric 'rare'"),
        ("{after.", "{aftr.", "aftr.rare_found"),
        ("{after.rare_found}", "{rare_found}", "{rare_found} is not a valid placeholder"),
        ("{after.rare_found}", "{ after.rare_found }", "is not a valid placeholder"),
        ("{after.rare_found}", "{after.rare_found:.1f}", "is not a valid placeholder"),
        ("{after.rare_found}", "{{after.rare_found}}", "is not a valid placeholder"),
        ("{after.rare_found}", "{after.rare_found", "is not a valid placeholder"),
        ('"No"]', '"{after.accuracy}"]', "'choices' must not contain a placeholder"),
        ('"No"]', '"Yes"]', "'choices' must be distinct"),
        ("+ 1", "+ 50", "is false"),
        ("+ 1", "* 2", "must have the form .* got '.* 2'"),
    ],
)
def test_invalid_lesson_error_names_the_cause(original, replacement, message, tmp_path):
    (tmp_path / "mine.toml").write_text(VALID_LESSON.replace(original, replacement))
    with pytest.raises(ValueError, match=f"mine.toml.*{message}"):
        Lesson.read(tmp_path / "mine.toml").load_screen(1)
    assert len(list(find_lesson_errors(tmp_path / "mine.toml"))) >= 1


@pytest.mark.parametrize(
    ("settings", "metric"), [("step = 100", "rank_score"), ("C = 0.5", "transition")]
)
def test_metric_without_a_value_is_an_error(settings, metric, tmp_path):
    text = (
        VALID_LESSON.replace("step = 5", settings)
        .replace("rare_found", metric)
        .partition("claims")[0]
    )
    (tmp_path / "mine.toml").write_text(text)
    [error] = find_lesson_errors(tmp_path / "mine.toml")
    assert f"after.{metric} has no value" in error


def test_braces_in_formulas_code_and_sets_are_valid(tmp_path):
    question = "'Is $a_{nm} = \\frac{top}{2}$ in {0, C}, or `{name}`?'"
    (tmp_path / "mine.toml").write_text(VALID_LESSON.replace('"Up?"', question))
    assert list(find_lesson_errors(tmp_path / "mine.toml")) == []


@pytest.mark.parametrize("script", ["pages/Start.py", "pages/Lessons.py"])
def test_lesson_list_reports_every_error(script, tmp_path, monkeypatch):
    screen = VALID_LESSON.partition("\n")[2]
    first_screen = VALID_LESSON.replace("Up?", "{support_vectors}").replace("rare_found", "rare")
    second_screen = screen.replace("C = 10", "C = 11, colour = 1").replace('answer = "Yes"', "")
    (tmp_path / "mine.toml").write_text(
        first_screen + second_screen + screen.replace("+ 1", "+ 50")
    )
    monkeypatch.setenv(LESSONS_VARIABLE, str(tmp_path))
    app = (
        AppTest.from_file(APP_DIRECTORY / "dashboard.py", default_timeout=120)
        .switch_page(script)
        .run()
    )
    [report] = [error.value.replace("\\", "").replace(":small[]", "") for error in app.error]
    expected = ["1: {support_vectors}", "1: unknown metric 'rare'", "2: 'answer' is missing"]
    expected += ["2: 'C' cannot be 11", "2: there is no setting 'colour'", "3: the claim"]
    assert [message for message in expected if f"mine.toml, stop {message}" not in report] == []


def test_unknown_figure_is_reported_above_the_gallery():
    app = AppTest.from_file(APP_DIRECTORY / "dashboard.py", default_timeout=120)
    app.switch_page("pages/Figures.py").query_params["figure"] = "hinge"
    assert "hinge" in app.run().warning[0].value


@pytest.mark.parametrize(("is_static", "url"), [(False, "Strategies"), (True, "Strategies.html")])
def test_only_the_end_of_the_main_path_links_to_the_strategy_map(is_static, url):
    def has_link(name):
        lesson = Lesson.read(find_lesson_paths()[name])
        view = LessonView.from_position(lesson, Position(name, str(lesson.screen_count)))
        return f'href="{url}"' in format_slide(view, SlideContext(is_static=is_static))

    assert has_link("11-sampling-bias")
    assert not has_link("2-support-vectors") and not has_link("20-stopping")


def test_punctuation_stays_on_the_line_of_its_formula():
    html = PLAIN_TYPESETTER.format_markdown("If $a$ is $b$, stop.", is_inline=True)
    assert re.findall(r'nowrap"><math><mi>(\w)</mi></math>(.)</span>', html) == [("b", ",")]


def test_metrics_and_scripts_are_independent_of_the_thread_count(capsys):
    screen = Lesson.read(APP_DIRECTORY / "tests/released/lessons/9-digits.toml").load_screen(3)
    with threadpool_limits(1):
        result = screen.demo.build(screen.before.settings)
    assert screen.before.compute_metric("accuracy") == result.metrics["accuracy"][-1]
    with threadpool_limits(2):
        exec(result.script, {})
    assert ", ".join(result.table["next rows"][:-1]) in capsys.readouterr().out


def test_number_of_a_lesson_only_orders_it(lesson_directories):
    builtin_directory, teacher_directory = lesson_directories
    for name in ("2-first", "9-replaced", "11-last"):
        (builtin_directory / f"{name}.toml").touch()
    for name in ("10-mine", "3-replaced"):
        (teacher_directory / f"{name}.toml").touch()
    assert list(find_lesson_paths()) == ["2-first", "3-replaced", "10-mine", "11-last"]
    assert find_lesson_path("4-last") == builtin_directory / "11-last.toml"
    assert find_lesson_path("4-other") is None


def test_whole_page_screen_shows_unsupported_latex_as_typed(write_lesson):
    path = write_lesson(VALID_LESSON.replace('question = "', 'question = "$\\\\htmlId{a}{<}$ '))
    screen = Lesson.read(path).load_screen(1)
    html = screen.build_typesetter(screen.before).format_markdown(screen.question)
    assert r"<code>\htmlId{a}{&lt;}</code>" in html
