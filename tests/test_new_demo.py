"""A demo that declares only its controls, its settings and its result."""

import json
import re
from dataclasses import dataclass, replace

from joblib import parallel_config

from dtrust_ui.animation.model import Animation, Panel
from dtrust_ui.controls.declarations import Slider
from dtrust_ui.demos import registry
from dtrust_ui.demos.common.base import Demo, DemoResult
from dtrust_ui.demos.common.settings import DataSettings
from dtrust_ui.demos.common.shared_controls import declare_data_controls
from dtrust_ui.demos.common.site_grids import SiteGrid
from dtrust_ui.demos.registry import DEMOS
from dtrust_ui.shell.pages import Page
from dtrust_ui.static_site import site


@dataclass(frozen=True, kw_only=True)
class RadiusSettings(DataSettings):
    radius: int


def declare_controls(values, user_data=None):
    yield from declare_data_controls(values, user_data)
    yield Slider("radius", "Radius", 3, 0, 8, 1)


def build_result(settings, user_data, options):
    return DemoResult(Animation([Panel("Disc", (0, 1, 0, 1))], [f"r = {settings.radius}"]), {}, {})


def test_new_demo_is_published_with_a_default_grid(tmp_path, monkeypatch):
    for name in DEMOS.keys() - {"Side by side"}:  # which the index page needs
        monkeypatch.delitem(DEMOS, name)
    monkeypatch.setitem(DEMOS, "Discs", Demo(declare_controls, RadiusSettings, build_result))
    monkeypatch.setattr(registry, "PAGES", (*registry.PAGES, Page("Discs", "pages/Discs.py")))
    monkeypatch.setattr(site, "find_lesson_paths", dict)
    monkeypatch.setattr(site, "FIGURES", {})
    monkeypatch.setitem(
        DEMOS, "Side by side", replace(DEMOS["Side by side"], site_grids=[SiteGrid("Default", {})])
    )
    with parallel_config("sequential"):
        site.write_site(tmp_path)

    html = (tmp_path / "Discs.html").read_text("utf-8")
    manifest = json.loads(re.search(r'id="manifest">(.*?)</script>', html)[1])
    [slider] = manifest["grids"][0]["controls"]
    assert (slider["key"], slider["texts"], slider["text"]) == ("radius", ["2", "3", "6"], "3")
    assert len(set(manifest["animations"])) == 3
