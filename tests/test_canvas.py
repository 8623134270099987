"""What the canvas draws, on a page that needs no server."""

import base64
from io import BytesIO
from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.browser import get_screen_position
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Animation, Axis, Chart, Series, Style
from dtrust_ui.animation.serialization import serialize_animations
from dtrust_ui.renderers.canvas.bundle import CSS, bundle_script

SCRIPT = """
import { createSymbolNodes } from "./text.js";
import { parseAnimations } from "./unpack.js";
import { AnimationView } from "./view.js";
const root = document.querySelector(".dt-player");
window.view = new AnimationView(root, { onPaint() {} });
window.createSymbolNodes = createSymbolNodes;
root.append(...Object.values(view.elements));
root.addEventListener("dt-hover", ({ detail }) => (root.dataset.hovered = detail.key));
window.show = async (payload, options) => {
  const [animation, preview] = await parseAnimations(Uint8Array.fromBase64(payload));
  view.show(animation, options);
  view.paint({ preview, step: 1, substep: "ask" });
};
"""
MAP = layers.build_panel("map", (0, 2, 0, 1), [])
PLOT = layers.build_panel(
    "plot",
    (0, 10, 1, 1e4),
    [
        layers.build_rectangles("bar", (1, 3), (1, 100), Style(fill="class0")),
        layers.build_curves("curve", [4, 10], [1000, 1000], "class1", width=4),
        layers.build_labels("labels", [[10, 10]] * 3, ["F_disc", "x_n", "a long label"]),
        layers.build_handle("handle", [5, 10], "the point", x_key="x"),
    ],
    (Axis("x"), Axis("y", "log")),
    aspect=1.5,
)


@pytest.fixture(scope="module")
def page(browser, tmp_path_factory):
    entry_path = tmp_path_factory.mktemp("canvas") / "entry.js"
    entry_path.write_text(SCRIPT)
    with browser.new_page() as page:
        page.set_content(
            f'<style>{CSS}</style><body style="margin: 0; height: 100vh"><div class="dt-player">'
            f'</div><script type="module">{bundle_script(entry_path)}</script>'
        )
        yield page


def show_animations(page, *animations, size=(1000, 600), is_figure=True):
    page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
    payload = base64.b64encode(serialize_animations(*animations)).decode()
    page.evaluate("(values) => show(...values)", [payload, {"is_figure": is_figure}])


def get_colours(page, *points):
    image = Image.open(BytesIO(page.screenshot())).convert("RGB")
    pixels = [tuple(map(int, get_screen_position(page, *point))) for point in points]
    return ["#" + bytes(image.getpixel(pixel)).hex() for pixel in pixels]


def is_overlapping(first, second):
    starts, ends = np.maximum(first[:2], second[:2]), np.add(first[:2], first[2:])
    return (np.minimum(ends, np.add(second[:2], second[2:])) - starts > 0.5).all()


def test_marks_are_at_their_coordinates_and_can_be_hovered_and_highlighted(page):
    show_animations(page, Animation([PLOT], [""]))
    blue, orange = theme.COLOURS["class0"][0], theme.COLOURS["class1"][0]
    assert get_colours(page, (2, 90), (2, 120), (7, 1000)) == [blue, "#ffffff", orange]
    _, top, _, height = page.evaluate("view.panels[0].transform.box")
    assert page.evaluate("(y) => view.panels[0].transform.toData(0, y)[1]", top + height / 2) == (
        pytest.approx(100)
    )
    root = page.locator(".dt-player")
    for point, key in [((2, 30), "bar"), ((7, 1000), "curve"), ((5, 10), "handle"), ((2, 500), "")]:
        page.mouse.move(*get_screen_position(page, *point))
        expect(root).to_have_attribute("data-hovered", key)
    for key, expected in [("curve", [False, True]), ("", [True, True])]:
        root.evaluate(
            "(root, key) => root.dispatchEvent(new CustomEvent('dt-highlight', {detail: {key}}))",
            key,
        )
        bar_colour, curve_colour = get_colours(page, (2, 30), (7, 1000))
        assert [bar_colour == blue, curve_colour == orange] == expected


@pytest.mark.parametrize(("size", "min_font_size"), [((1920, 800), 24), ((390, 600), 12)])
def test_a_figure_fills_its_box_and_labels_stay_apart_and_inside(page, size, min_font_size):
    show_animations(page, Animation([PLOT, MAP], [""]), size=size)
    first, second = (list(node.bounding_box().values()) for node in page.locator(".dt-panel").all())
    assert not is_overlapping(first, second)
    assert (second[1] >= first[1] + first[3]) == (size[0] < size[1])  # stacked if the box is tall
    assert (np.add(second[:2], second[2:]) <= size).all()
    assert np.prod(first[2:]) + np.prod(second[2:]) > 0.6 * np.prod(size)
    plot_box, map_box = page.evaluate("view.panels.map((panel) => panel.transform.box)")
    assert map_box[2] == pytest.approx(2 * map_box[3])
    assert page.evaluate("view.panels[0].layout.font.size") >= min_font_size
    boxes = page.evaluate("view.panels[0].labels.map((label) => label.box)")
    assert len(boxes) == 3 and not any(is_overlapping(*pair) for pair in combinations(boxes, 2))
    assert all(left + width <= plot_box[0] + plot_box[2] for left, _, width, _ in boxes)


def test_charts_follow_a_preview_or_say_that_they_are_the_last_runs(page):
    def build_chart(x, y, follows_step=True):
        return Chart("Title", [Series.from_values("run", x, y, "ink")], follows_step=follows_step)

    animation = Animation([], ["", ""], charts=[build_chart([0, 1], [1, 2])] * 3)
    preview = Animation([], [""], charts=[build_chart([0, 1], [3, 4]), build_chart([1], [5])])
    show_animations(page, animation, preview)
    expect(page.locator(".dt-note")).to_have_text(["", "curves: last run", "last run"])
    labels = page.get_by_role("img").evaluate_all("(nodes) => nodes.map((node) => node.ariaLabel)")
    assert labels == ["Title. run: 4", "Title. run: 5", "Title. run: 2"]


def test_only_symbols_get_subscripts_and_markup_stays_text(page):
    assert (
        page.evaluate(
            """(text) => {
                const node = document.createElement("p");
                node.append(...createSymbolNodes(text));
                return node.innerHTML;
            }""",
            "F̂_disc k(x_n, x) a_{n+1} 2^{−n} iris_setosa x_axis_1 <b>",
        )
        == "F̂<sub>disc</sub> k(x<sub>n</sub>, x) a<sub>n+1</sub> 2<sup>−n</sup> "
        "iris_setosa x_axis_1 &lt;b&gt;"
    )
