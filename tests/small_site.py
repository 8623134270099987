"""Publishes the static site with small parameter grids, for speed."""

from dataclasses import replace

import pytest
from joblib import parallel_config

from dtrust_ui.demos.common.base import Demo
from dtrust_ui.demos.common.site_grids import SiteGrid
from dtrust_ui.demos.dtrust.demo import DTRUST
from dtrust_ui.demos.registry import FIGURES
from dtrust_ui.lessons import loader, strategy_map
from dtrust_ui.static_site import markup, site

SMALL_GRIDS = {
    DTRUST: (
        SiteGrid("Rare", {"C": (0.5, 10.0, 100.0), "eta": (1.2, 1.5)}, {"budget": 30}),
        replace(DTRUST.site_grids[3], fixed_values={"data": "outliers", "budget": 30}),
    )
}


def publish_small_site(output_directory, lesson_paths):
    with pytest.MonkeyPatch.context() as patch, parallel_config("sequential"):
        patch.setattr(
            Demo, "get_site_grids", lambda demo: SMALL_GRIDS.get(demo, [SiteGrid("Default", {})])
        )
        patch.setattr(site, "find_lesson_paths", lambda: {path.stem: path for path in lesson_paths})
        patch.setattr(loader, "find_lesson_paths", site.find_lesson_paths)
        patch.setattr(strategy_map, "FAMILIES", {"Nothing": strategy_map.FAMILIES["Nothing"]})
        for module in (site, markup):
            patch.setattr(module, "FIGURES", {"kernel_bump": FIGURES["kernel_bump"]})
        return site.write_site(output_directory)
