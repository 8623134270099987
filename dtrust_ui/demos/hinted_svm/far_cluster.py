"""The far cluster of the scene "far-cluster", which a handle moves."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dtrust_core.simulation import Dataset
from dtrust_ui.animation import layers
from dtrust_ui.animation.model import Handle
from dtrust_ui.controls.declarations import Control, ControlValues
from dtrust_ui.demos.common import runs, shared_controls
from dtrust_ui.demos.common.grid import Grid
from dtrust_ui.demos.common.settings import DataSettings

KEYS = "far_x", "far_y"
NAME = "the far cluster"


class MovedScene(NamedTuple):
    """A data set, with the grid, the handles and the script's statement for a moved cluster."""

    dataset: Dataset
    grid: Grid | None = None
    handles: tuple[Handle, ...] = ()
    code: str = ""


def declare_controls(values: ControlValues) -> Iterator[Control]:
    """Yield the coordinates of the cluster's centre, if the selected data has the cluster."""
    if values["data"] == "far-cluster" and values["minority"]:
        scene = runs.load_plane_dataset(DataSettings.from_values(values))
        extent = Grid.from_points(scene.X).extent
        yield from shared_controls.declare_position_sliders(KEYS, NAME, _find_centre(scene), extent)


@lru_cache(maxsize=8)
def move_cluster(scene: Dataset, x: float, y: float) -> MovedScene:
    """Centre the cluster at (`x`, `y`). The grid is that of `scene`, so a drag does not rescale."""
    [index], centre = scene.rare_clusters, np.array([x, y])
    offset = (centre - _find_centre(scene)).round(6)
    X = scene.X.copy()
    X[scene.clusters == index] += offset
    return MovedScene(
        replace(scene, X=X),
        Grid.from_points(scene.X).include_point(centre),
        (layers.build_handle("far_cluster", centre, NAME, *KEYS),),
        f"data.X[data.clusters == {index}] += {offset.tolist()}\n" if offset.any() else "",
    )


def _find_centre(scene: Dataset) -> list[float]:
    return scene.X[scene.clusters == scene.rare_clusters[0]].mean(axis=0).round(1).tolist()
