"""Draggable points: what each demo does with a drag, and the handles in a real browser."""

import re
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn.svm import SVC
from test_player import get_caption

from benchmarks.browser import expect_new_run, get_screen_position, wait_for_player
from dtrust_core import InputError
from dtrust_core.scenes import SCENES, make_scene
from dtrust_ui.controls.declarations import resolve_values
from dtrust_ui.demo_page.animation_provider import AnimationProvider
from dtrust_ui.demo_page.player_events import apply_event
from dtrust_ui.demos.common.base import BuildOptions
from dtrust_ui.demos.dtrust.demo import DTRUST
from dtrust_ui.demos.hinted_svm.demo import HINTED_SVM
from dtrust_ui.demos.loss_bounds.demo import BOUNDS
from dtrust_ui.demos.margins.demo import COSTS, MARGINS
from dtrust_ui.demos.margins.edits import MAX_EDITS, append_edit

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
BLOBS = make_scene("blobs")


def apply_drag(demo, values, point_index, xy):
    drag = {"key": "", "point_index": point_index, "xy": list(xy)}
    return apply_event(demo, None, resolve_values(demo.form, values), {"drag": drag})


def get_handle_points(result, panel_index=0):
    return result.animation.panels[panel_index].handles[0].xy[0]


def test_dragged_training_point_gets_the_dual_that_scikit_learn_finds():
    """Beyond the margin its dual is 0, on the margin it is between 0 and C, and inside it is C."""
    y, duals = BLOBS.y[BLOBS.pool], []
    for x in (2.5, 0.2, -0.6):
        values = apply_drag(MARGINS, {"kernel": "linear", "edits": "-3"}, 7, [x, 0.0])
        result = MARGINS.build(values, BuildOptions(COSTS.index(10)))
        points = get_handle_points(result)
        assert np.isnan(points[3]).all()
        assert points[7].tolist() == pytest.approx([x, 0])
        oracle = SVC(C=10, kernel="linear", tol=1e-8).fit(np.delete(points, 3, 0), np.delete(y, 3))
        duals.append(np.abs(oracle.dual_coef_[0][oracle.support_ == 6]).sum())
        reported = re.search(r"aₙ = ([\d.]+)\.$", result.animation.captions[0])
        assert (float(reported[1]) if reported else 0) == pytest.approx(duals[-1], rel=0.01)
    assert 0 == duals[0] < duals[1] < duals[2] == 10


def test_full_list_of_edits_drops_only_superseded_moves():
    assert append_edit(["-1", *["2:0,0"] * (MAX_EDITS - 1)], "2:1,1") == "-1 2:1,1"
    with pytest.raises(InputError, match="200 edits"):
        append_edit(["0,0,1"] * MAX_EDITS, "2:1,1")


@pytest.mark.parametrize("data", [*SCENES, "iris"])
def test_new_point_is_inside_both_panels_for_any_data(data):
    result = BOUNDS.build(resolve_values(BOUNDS.form, {"data": data, "x": -11.0, "y": 9.0}))
    for panel in result.animation.panels:
        left, right, bottom, top = panel.extent
        assert left < -11 < right
        assert bottom < 9 < top


def test_probe_snaps_to_the_nearest_pool_point():
    scene = make_scene()
    point = scene.X[scene.pool[17]]
    values = apply_drag(DTRUST, {"budget": 2}, 0, (point + 1e-3).tolist())
    assert values["probe"] == "17"
    assert get_handle_points(DTRUST.build(values))[0] == pytest.approx(point)


def test_moved_far_cluster_keeps_the_extent_and_its_script_repeats_the_run(capsys):
    initial, moved = (
        HINTED_SVM.build(resolve_values(HINTED_SVM.form, {"budget": 6, **changes}))
        for changes in ({}, {"far_x": -1.5, "far_y": 6.5})
    )
    assert moved.animation.panels[0].extent == initial.animation.panels[0].extent
    exec(initial.script, {})
    initial_output = capsys.readouterr().out
    exec(moved.script, namespace := {})
    assert capsys.readouterr().out != initial_output
    data, run = namespace["data"], namespace["run"]
    assert data.X[data.clusters == 2].mean(axis=0) == pytest.approx([-1.5, 6.5], abs=0.05)
    [targets] = (
        each for each in moved.animation.panels[1].scatters if each.style.shape == "target"
    )
    assert targets.xy[:6, 0] == pytest.approx(data.X[run.queries], rel=1e-6)


def test_only_the_current_run_of_a_pin_has_handles():
    values = resolve_values(BOUNDS.form, {})
    provider = AnimationProvider(BOUNDS, "", values | {"x": 1.0}, pinned_values=values)
    assert [len(panel.handles) for panel in provider.get_result().animation.panels] == [0, 1]


def get_url_value(page, key):
    return parse_qs(urlsplit(page.url).query).get(key, [""])[0]


def get_handle_centre(handle):
    box = handle.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_margins_applies_a_drag_keys_and_eight_quick_clicks_in_order(open_page):
    page = open_page("Margins")
    player, handle = wait_for_player(page), page.get_by_test_id("dtrust-handle")
    initial_run = player.get_attribute("data-run")
    page.mouse.move(*get_screen_position(page, *BLOBS.X[BLOBS.pool[5]]))
    page.mouse.down()
    page.mouse.move(*(target := get_screen_position(page, -1.5, 2)), steps=5)
    expect(get_caption(page)).to_contain_text("Your last edit moved y(x)")
    assert (player.get_attribute("data-run"), get_url_value(page, "edits")) == (initial_run, "")
    with expect_new_run(page):
        page.mouse.up()
    assert re.fullmatch(r"5:-1\.(49|5\d),(1\.99|2\.0\d)", get_url_value(page, "edits"))
    assert get_handle_centre(handle) == pytest.approx(target, abs=2)

    handle.press("Enter")
    with expect_new_run(page):
        handle.press("ArrowUp")
    assert get_url_value(page, "edits").split()[1].startswith("6:")
    for _ in range(2):
        page.keyboard.press("Control+z")
    expect(player).to_have_attribute("data-run", initial_run)

    columns = np.linspace(-2.1, 2.1, 8)
    for position in [get_screen_position(page, x, -2.5) for x in columns]:
        page.mouse.click(*position)
    expect(get_caption(page)).to_contain_text("of 104 points")
    clicked = [float(edit.split(",")[0]) for edit in get_url_value(page, "edits").split()]
    assert clicked == pytest.approx(columns, abs=0.03)


def test_touch_and_keys_set_a_handles_sliders_and_undo_restores_them(open_page):
    page = open_page("Loss_bounds", **PHONE)
    player, undo_button = wait_for_player(page), page.get_by_role("button", name="Undo")
    handle = page.get_by_test_id("dtrust-handle").locator("visible=true")
    initial_run, devtools = player.get_attribute("data-run"), page.context.new_cdp_session(page)
    expect(undo_button).to_be_disabled()
    player.evaluate("root => root.addEventListener('dt-paint', (e) => (window.painted = e.detail))")
    start, end = get_handle_centre(handle), get_screen_position(page, -1.5, -2)
    for kind, (x, y) in [
        ("touchStart", start),
        ("touchMove", np.add(start, 30)),
        ("touchMove", end),
    ]:
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    page.wait_for_function("window.painted?.isPreview")
    with expect_new_run(page):
        devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    dragged_xy = [float(get_url_value(page, key)) for key in "xy"]
    assert dragged_xy == pytest.approx([-1.5, -2], abs=0.05)

    with expect_new_run(page):
        handle.press("ArrowRight")
    assert float(get_url_value(page, "x")) > dragged_xy[0]
    with expect_new_run(page):
        undo_button.tap()
    assert [float(get_url_value(page, key)) for key in "xy"] == dragged_xy
    undo_button.tap()
    expect(player).to_have_attribute("data-run", initial_run)
    expect(undo_button).to_be_disabled()
