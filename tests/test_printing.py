"""Figures and videos: what they draw, their file formats, `dtrust figure` and the Save menu."""

import asyncio
import base64
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from io import BytesIO
from itertools import combinations
from xml.etree import ElementTree

import av
import matplotlib
import numpy as np
import pytest
from fontTools.ttLib import TTFont
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image
from playwright.sync_api import expect
from test_compare_command import run_dtrust  # noqa: F401
from test_room import run_concurrently

from benchmarks.browser import download_export, wait_for_player
from benchmarks.server import ROOT
from dtrust_core import SVM, InputError, simulate
from dtrust_core.quota import Quota
from dtrust_ui import show
from dtrust_ui.animation import layers
from dtrust_ui.animation.model import Animation, Axis, Style
from dtrust_ui.cli.links import build_link_content
from dtrust_ui.controls.declarations import resolve_values
from dtrust_ui.demo_page.animation_provider import AnimationProvider
from dtrust_ui.demos.registry import FIGURES
from dtrust_ui.renderers.matplotlib import encoding
from dtrust_ui.renderers.matplotlib.content import SIZES, FigureContent
from dtrust_ui.renderers.matplotlib.figure import FigureArtists
from dtrust_ui.renderers.matplotlib.frame_renderer import FrameRenderer
from dtrust_ui.renderers.matplotlib.labels import Label, position_labels
from dtrust_ui.renderers.matplotlib.layers import build_palette
from dtrust_ui.renderers.matplotlib.text import SymbolText, parse_spans
from dtrust_ui.server.player_route import ERROR_TAG, _stream_progress
from dtrust_ui.shell.endpoints import Endpoint

SMALL_SIZE = SIZES["column"]._replace(dpi=75)  # an odd number of pixels wide
SMALL_RUN = "budget=4&majority=20&minority=5"


@pytest.fixture(scope="module")
def dtrust_content():
    return build_link_content(f"D-TRUST?{SMALL_RUN}&C=3&step=2")[1]


@pytest.fixture(scope="module")
def moving_point():
    """A blue disc at x = 1, 2, 3 of 4, and a label that vanishes."""
    xy = [[[x, 1]] for x in (1, 2, 3)]
    marks = [
        layers.build_points("point", xy, Style("circle", "class0", radius=25)),
        layers.build_labels("", xy, [["first"], [""], [""]], placement="above"),
    ]
    panel = layers.build_panel("", (0, 4, 0, 2), marks, (Axis(is_visible=False),) * 2, aspect=2)
    return FigureContent(Animation([panel], [""] * 3))


def read_svg_text(data):
    elements = ElementTree.fromstring(data).iter("{http://www.w3.org/2000/svg}text")
    return "|".join(element.text for element in elements)


def list_texts(content):
    figure = encoding.build_figure(content, SMALL_SIZE)
    return [text.get_text() for text in figure.findobj(SymbolText)]


def test_whole_figure_has_charts_bars_settings_and_embedded_fonts(dtrust_content):
    svg = encoding.encode_image(dtrust_content, "svg", SIZES["slide"])
    text = read_svg_text(svg)
    for expected in ("Test accuracy", "All duals", "Rare clusters", "C = 3", "step 2 of 4"):
        assert expected in text
    assert "Points per class = 20" in text.replace("|", " ")
    assert set(dtrust_content.animation.bar_chart.texts[2]) <= set(text.split("|"))
    fonts = [
        TTFont(BytesIO(base64.b64decode(data))) for data in re.findall(rb"woff;base64,(.*?)\)", svg)
    ]
    assert len(fonts) == 2
    assert set(map(ord, text)) <= {code for font in fonts for code in font.getBestCmap()}


def test_evidence_bars_show_the_probed_scores():
    animation = show("D-TRUST", budget=4, majority=20, minority=5).content.animation
    chart = animation.bar_chart
    values = np.array(chart.texts[3], float)
    assert chart.lengths[3] / chart.lengths[3].max() == pytest.approx(
        values / values.max(), abs=0.01
    )
    assert f"longest bar {chart.texts[3][values.argmax()]} " in animation.cards[3]
    assert (chart.solid_lengths <= chart.lengths).all()
    assert not chart.lengths[4].any()  # no query is left


def test_users_text_stays_text_and_a_run_names_its_settings(tmp_path):
    names = [r"$\bad{x$", "<b>&\x01", "iris_setosa"]
    X = np.random.default_rng(0).normal(size=(30, 2))
    animation = show(simulate(X, names * 10, "margin", SVM(C=7, kernel="linear"), budget=2))
    animation.save(tmp_path / "run.SVG")
    text = read_svg_text((tmp_path / "run.SVG").read_bytes())
    for expected in (r"$\bad{x$", "<b>&", "iris_setosa", "C = 7", "linear", "step 2 of 2"):
        assert expected in text
    for arguments, message in (
        (["run.jpg"], r"one of \.html, .*\.mp4, got \.jpg"),
        (["run"], "got none"),
        (["run.pdf", 3], "step must be from 0 to 2, got 3"),
    ):
        with pytest.raises(InputError, match=message):
            animation.save(tmp_path / arguments[0], *arguments[1:])
    assert [path.name for path in tmp_path.iterdir()] == ["run.SVG"]


def test_restyled_figure_keeps_truetype_fonts_and_leaves_rcparams_alone():
    before = dict(matplotlib.rcParams.items())
    figure = show("kernel_bump").to_figure()
    figure.axes[0].set_xlabel("distance")
    figure.savefig(pdf := BytesIO(), format="pdf")
    assert b"/FontFile2" in pdf.getvalue() and b"/Type3" not in pdf.getvalue()
    figure.savefig(svg := BytesIO(), format="svg")
    assert "distance" in read_svg_text(svg.getvalue())
    assert dict(matplotlib.rcParams.items()) == before


def test_scripts_are_parsed_as_in_the_player():
    assert parse_spans("F̂_disc, a_{n+1}2^{−n} iris_setosa") == [
        *[("F̂", ""), ("disc", "_"), (", a", ""), ("n+1", "_"), ("2", ""), ("−n", "^")],
        (" iris_setosa", ""),
    ]


def test_scores_get_lighter_in_grey(dtrust_content):
    palette = build_palette(dtrust_content.animation.panels[0].heatmap)
    grey = np.asarray(Image.fromarray(palette[None, ::32]).convert("L"), int)
    assert (np.diff(grey) > 0).all()


def test_labels_of_one_point_stay_apart_and_inside():
    labels = [Label(95, 50, 3, 30, 10, "right")] * 4
    boxes = position_labels(labels, (100, 100), 8, np.empty((0, 2)))
    assert boxes.min() >= 0 and boxes[:, 2].max() <= 92
    assert all(abs(a[1] - b[1]) > 9.99 for a, b in combinations(boxes, 2))


@pytest.mark.parametrize("name", list(FIGURES)[::6])
def test_panels_lie_inside_the_slide_without_overlap(name):
    boxes = [axes.get_position() for axes in show(name).to_figure(size="slide").axes]
    assert all(0 <= box.extents.min() < box.extents.max() <= 1 for box in boxes)
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


def test_reused_artists_draw_what_new_ones_do(dtrust_content):
    artists = FigureArtists(dtrust_content.remove_footer(), SMALL_SIZE, range(5))
    for step in (0, 4, 2):
        figure = artists.show_step(step)
    figure.savefig(png := BytesIO(), format="png")
    expected = encoding.encode_image(dtrust_content.remove_footer(), "png", SMALL_SIZE)
    assert np.array_equal(Image.open(png), Image.open(BytesIO(expected)))


def test_cached_text_draws_what_matplotlib_does(dtrust_content):
    artists = FigureArtists(dtrust_content, SIZES["slide"]._replace(dpi=50), [3, 4])
    canvas = FigureCanvasAgg(artists.figure)
    renderer = FrameRenderer(*canvas.get_width_height(), 50)
    for step in (3, 4):
        artists.show_step(step).draw(renderer)
    canvas.draw()
    expected = np.asarray(canvas.buffer_rgba(), int)
    np.testing.assert_allclose(np.asarray(renderer.buffer_rgba(), int), expected, atol=3)


def test_threads_write_identical_files(moving_point):
    with ThreadPoolExecutor(4) as executor:
        futures = [
            executor.submit(encoding.encode_image, moving_point, "svg", SMALL_SIZE)
            for _ in range(4)
        ]
    [svg] = {future.result() for future in futures}
    assert read_svg_text(svg) == "first"


@pytest.mark.parametrize(
    ("file_format", "codec", "pixel_format"), [("mp4", "h264", "yuv420p"), ("gif", "gif", "bgra")]
)
def test_video_has_each_step_in_its_colours(moving_point, file_format, codec, pixel_format):
    *progress, data = encoding.encode_video(moving_point, file_format, SMALL_SIZE)
    assert progress == pytest.approx([1 / 3, 2 / 3, 1])
    with av.open(BytesIO(data)) as container:
        frames = list(container.decode(video=0))
        context = container.streams.video[0].codec_context
        assert (context.name, frames[0].format.name) == (codec, pixel_format)
    assert [frame.time for frame in frames] == [0, 0.25, 0.5]
    for step, frame in enumerate(frames):
        pixels = frame.to_ndarray(format="rgb24").astype(int)
        _, columns = np.nonzero(np.abs(pixels - [0x00, 0x67, 0xB0]).max(axis=2) < 8)
        assert columns.mean() / frame.width == pytest.approx((step + 1) / 4, abs=0.02)


def test_video_stops_at_the_quota(moving_point):
    async def read_stream():
        endpoint = Endpoint(bytes, {}, Quota(seconds=1e-9), asyncio.Lock())
        items = encoding.encode_video(moving_point, "mp4", SMALL_SIZE)
        return [chunk async for chunk in _stream_progress(endpoint, endpoint.quota, items)]

    [[chunk]] = run_concurrently(read_stream())
    assert chunk.startswith(ERROR_TAG + b"a video of 3 frames needs more than")


def test_links_select_the_lesson_slide_the_pin_and_the_game(monkeypatch):
    monkeypatch.setenv("DTRUST_LESSONS", str(ROOT / "tests/lessons"))
    url = "https://lab.example/base/Lessons?lesson=90-test-figures&room=abc"
    first, last = (build_link_content(url + suffix)[1] for suffix in ("", "&build=last&x=2"))
    assert [len(content.animation.panels[0].handles) for content in (first, last)] == [0, 1]
    assert "= 2" in last.source
    assert not any(first.animation.captions)  # a caption could reveal an answer

    pinned = build_link_content(f"D-TRUST?{SMALL_RUN}&C=1&pin={SMALL_RUN.replace('&', '%26')}")[1]
    titles = [panel.title[:16] for panel in pinned.animation.panels]
    assert titles == ["Pinned · C = 10 ", "Now · C = 1 · Ac"]
    game = build_link_content("/Beat_the_sampler?budget=3&picks=5+50+300")[1]
    assert game.step == 3 and "You" in list_texts(game.select_panel(2))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("Compare", "'Compare' has no animation"),
        ("D-TRUST?C=big", "'C' cannot be 'big'"),
        ("D-TRUST?cost=1", "no setting 'cost'"),
        ("D-TRUST?pin=eta%3D99", "'eta' cannot be '99'"),
        ("D-TRUST?data=own", "does not hold your data"),
        ("Lessons", "'lesson' must be one of"),
        ("Lessons?lesson=why-choose&stop=99", "'stop' must be from 1 to"),
        ("Figures?figure=x", "'figure' must be one of"),
        ("Figures?figure=kernel_bump&step=1", "'step' must be from 0 to 0, got '1'"),
        ("Figures?figure=kernel_bump --panel 2", "panel must be a number or a key among 1"),
    ],
)
def test_command_rejects_what_it_cannot_use(run_dtrust, tmp_path, arguments, message):  # noqa: F811
    run_dtrust(f"dtrust figure {arguments} -o figure.pdf", message)
    assert not (tmp_path / "figure.pdf").exists()


def test_command_joins_links_into_lettered_panels(run_dtrust, tmp_path):  # noqa: F811
    urls = f"D-TRUST?{SMALL_RUN}&left=data D-TRUST?{SMALL_RUN}&step=3"
    run_dtrust(f"dtrust figure {urls} --panel left --size page -o figure.svg")
    text = read_svg_text((tmp_path / "figure.svg").read_bytes())
    assert re.search(r"\(a\) The data alone.*\(b\) Discovery score.*step 3 of 4", text)
    assert "Ranking" not in text


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"size": ["x"]}, "size must be one of"),
        ({"panel": 9}, "panel must be"),
        ({"zoom": {"x": [1, 1], "y": [0, 1]}}, "increasing"),
    ],
)
def test_route_rejects_invalid_options(fields, message):
    demo = FIGURES["kernel_bump"]
    provider = AnimationProvider(demo, "", resolve_values(demo.form, {}))
    with pytest.raises(InputError, match=message):
        provider.handle_request({"file": "a.mp4", "step": 0, "events": [], **fields})


def test_zoom_applies_to_maps_only(dtrust_content):
    axes = encoding.build_figure(replace(dtrust_content, zoom=(0, 1, 2, 3)), SMALL_SIZE).axes
    assert (axes[0].get_ylim(), axes[-1].get_xlim()) == ((2, 3), (0, 4))


def test_lesson_screen_saves_one_panel_as_a_video_with_progress(open_page):
    page = open_page("Lessons?lesson=90-test-figures&stop=3&data=moons&budget=2")
    wait_for_player(page)
    summary = page.locator("header .dt-save summary")
    summary.click()
    page.get_by_label("Panel", exact=True).select_option("2")
    page.get_by_label("Size").select_option("column")
    summary.evaluate("""(node) => {
        node.click();
        window.texts = [];
        new MutationObserver(() => texts.push(node.textContent))
            .observe(node, { childList: true, characterData: true, subtree: true });
    }""")
    with av.open(download_export(page, "Video (MP4)").path()) as container:
        frames = list(container.decode(video=0))
    assert len(frames) == 3 and frames[0].width == 1012 and frames[0].height > 900
    assert any(re.fullmatch(r"Saving \d+%", text) for text in page.evaluate("texts"))
    expect(summary).to_have_text("Save")
