"""Seeded synthetic data sets in two dimensions, each designed to show one effect."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dtrust_core.array_types import Floats, Indices, RowIndices
from dtrust_core.simulation import Dataset, split
from dtrust_core.validation import InputError, ValidatedParameters, declare_parameter

# In ascending order. The other letters are symbols: C is the cost, D the evidence, F a score.
CLASS_NAMES = ("A", "B", "E", "J", "Q", "Z")


@dataclass(frozen=True)
class SceneParameters(ValidatedParameters):
    """The parameters of a scene. Their names are the keywords of `make_scene`.

    `majority` and `minority` are the points per class and per rare cluster. `overlap` multiplies
    each cluster's σ. `distance` is from the origin to a rare cluster. `label_noise` is the share of
    labels that are changed, and `outliers` the number of distant points that are added.
    """

    classes: int = declare_parameter(3, minimum=2, maximum=6, is_integer=True)
    majority: int = declare_parameter(300, minimum=5, maximum=100_000, is_integer=True)
    minority: int = declare_parameter(40, minimum=0, maximum=100_000, is_integer=True)
    overlap: float = declare_parameter(1.0, greater_than=0, maximum=10)
    distance: float = declare_parameter(6.0, minimum=0, maximum=100)
    label_noise: float = declare_parameter(0.0, minimum=0, maximum=1)
    outliers: int = declare_parameter(0, minimum=0, maximum=100_000, is_integer=True)


class Cluster(NamedTuple):
    points: Floats
    class_code: int
    is_rare: bool = False


def _sample_gaussian(rng: np.random.Generator, centre: Floats, sigma: float, count: int) -> Floats:
    return centre + sigma * rng.standard_normal((count, 2))


def _to_unit_vectors(angles: Floats) -> Floats:
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def _generate_figure_1(parameters: SceneParameters, rng: np.random.Generator) -> Iterable[Cluster]:
    """The paper's Figure 1: each class's rare cluster lies behind the next class's large one."""
    count = parameters.classes
    directions = _to_unit_vectors(np.pi / 2 * (count > 2) + 2 * np.pi * np.arange(count) / count)
    radius = 1.5 * np.sin(np.pi / 3) / np.sin(np.pi / count)  # neighbours stay equally far apart
    majority_clusters = [
        Cluster(
            _sample_gaussian(
                rng, radius * direction, 0.7 * parameters.overlap, parameters.majority
            ),
            m,
        )
        for m, direction in enumerate(directions)
    ]
    return majority_clusters + [
        Cluster(
            _sample_gaussian(
                rng, parameters.distance * direction, 0.45 * parameters.overlap, parameters.minority
            ),
            m,
            True,
        )
        for m, direction in enumerate(np.roll(directions, -1, axis=0))
    ]


def _generate_compact_figure_1(
    parameters: SceneParameters, rng: np.random.Generator
) -> Iterable[Cluster]:
    """Figure 1 scaled by 0.6: a label covers more of it, so discovery ends sooner."""
    return [
        cluster._replace(points=0.6 * cluster.points)
        for cluster in _generate_figure_1(parameters, rng)
    ]


def _generate_moons(parameters: SceneParameters, rng: np.random.Generator) -> Iterable[Cluster]:
    """A chain of interlocking half circles."""
    for m in range(parameters.classes):
        side = -1 if m % 2 else 1
        arc = 3 * _to_unit_vectors(side * rng.uniform(0, np.pi, parameters.majority))
        centres = arc + np.array([3 * (m - (parameters.classes - 1) / 2), -0.75 * side])
        yield Cluster(
            _sample_gaussian(rng, centres, 0.5 * parameters.overlap, parameters.majority), m
        )


def _generate_rings(parameters: SceneParameters, rng: np.random.Generator) -> Iterable[Cluster]:
    for m in range(parameters.classes):
        centres = (0.8 + 1.8 * m) * _to_unit_vectors(rng.uniform(0, 2 * np.pi, parameters.majority))
        yield Cluster(
            _sample_gaussian(rng, centres, 0.35 * parameters.overlap, parameters.majority), m
        )


def _generate_checkerboard(
    parameters: SceneParameters, rng: np.random.Generator
) -> Iterable[Cluster]:
    count = max(3, parameters.classes * parameters.majority // 16)
    for row, column in np.ndindex(4, 4):
        centres = 2.5 * (rng.random((count, 2)) + np.array([column - 2, row - 2]))
        class_code = (row + column) % parameters.classes
        yield Cluster(_sample_gaussian(rng, centres, 0.08 * parameters.overlap, count), class_code)


def _generate_far_cluster(
    parameters: SceneParameters, rng: np.random.Generator
) -> Iterable[Cluster]:
    """From the Hinted SVM slides: a far cluster on the wrong side of the initial boundary."""
    sigma, far_centre = (
        0.4 * parameters.overlap,
        parameters.distance * _to_unit_vectors(np.radians(np.array(140))),
    )
    return [
        Cluster(_sample_gaussian(rng, np.array([-2, 0]), sigma, parameters.majority), 0),
        Cluster(_sample_gaussian(rng, np.array([2, 0]), sigma, parameters.majority), 1),
        Cluster(_sample_gaussian(rng, far_centre, sigma, parameters.minority), 1, True),
    ]


class Scene(NamedTuple):
    title: str
    generate_clusters: Callable[[SceneParameters, np.random.Generator], Iterable[Cluster]]
    parameters: SceneParameters
    ignored_parameters: tuple[str, ...] = ()

    @property
    def adjustable_parameters(self) -> dict[str, float]:
        """The default value of each parameter that this scene uses."""
        return {
            key: value
            for key, value in vars(self.parameters).items()
            if key not in self.ignored_parameters
        }


_RARE_CLUSTER_PARAMETERS = ("minority", "distance")
SCENES = {
    "figure-1": Scene("Rare clusters (Figure 1)", _generate_figure_1, SceneParameters()),
    "both-phases": Scene(
        "Both phases pay", _generate_compact_figure_1, SceneParameters(minority=100, overlap=0.85)
    ),
    "outliers": Scene(
        "Outliers mislead discovery", _generate_figure_1, SceneParameters(minority=0, outliers=90)
    ),
    "moons": Scene("Moons", _generate_moons, SceneParameters(classes=2), _RARE_CLUSTER_PARAMETERS),
    "rings": Scene("Rings", _generate_rings, SceneParameters(), _RARE_CLUSTER_PARAMETERS),
    "checkerboard": Scene(
        "Checkerboard",
        _generate_checkerboard,
        SceneParameters(classes=2, majority=480),
        _RARE_CLUSTER_PARAMETERS,
    ),
    "blobs": Scene(
        "Two blobs",
        _generate_figure_1,
        SceneParameters(classes=2, majority=80, minority=0, overlap=0.8),
    ),
    "far-cluster": Scene(
        "A far cluster",
        _generate_far_cluster,
        SceneParameters(classes=2, majority=200, minority=80, distance=8.0),
        ("classes",),
    ),
    # No line fits these rare clusters, so labelling them only spoils a linear boundary.
    "decoys": Scene(
        "Decoys, where hints hurt",
        _generate_figure_1,
        SceneParameters(majority=200, minority=35, overlap=0.8),
    ),
}


def make_scene(name: str = "figure-1", seed: int = 0, **changes: float) -> Dataset:
    """Generate the scene `name`, a key of `SCENES`, with 40% of each cluster as test rows.

    `changes` overrides fields of `SceneParameters`.
    """
    if name not in SCENES:
        raise InputError(f"unknown scene {name!r}: choose from {', '.join(SCENES)}")
    scene = SCENES[name]
    parameters = replace(scene.parameters, **changes)  # type: ignore[arg-type]
    rng = np.random.default_rng(seed)
    clusters = [
        cluster for cluster in scene.generate_clusters(parameters, rng) if len(cluster.points)
    ]
    cluster_indices = np.repeat(
        np.arange(len(clusters)), [len(cluster.points) for cluster in clusters]
    )
    X = np.vstack([cluster.points for cluster in clusters])
    y = np.array([cluster.class_code for cluster in clusters])[cluster_indices]
    class_count = int(y.max()) + 1

    test = split(cluster_indices, seed, 0.4)[1]
    initial = _select_initial_rows(clusters, X, cluster_indices, test)
    flipped = np.setdiff1d(np.flatnonzero(rng.random(len(y)) < parameters.label_noise), initial)
    y[flipped] = (y[flipped] + rng.integers(1, class_count, len(flipped))) % class_count

    # Outliers have random labels. They are always in the pool, never in the test rows.
    radii = np.linalg.norm(X, axis=1).max() * rng.uniform(1.2, 2.4, (parameters.outliers, 1))
    X = np.vstack([X, radii * _to_unit_vectors(rng.uniform(0, 2 * np.pi, parameters.outliers))])
    y = np.append(y, rng.integers(0, class_count, parameters.outliers))
    cluster_indices = np.append(cluster_indices, np.full(parameters.outliers, -1))
    rare_clusters = tuple(index for index, cluster in enumerate(clusters) if cluster.is_rare)
    return Dataset(
        scene.title,
        X,
        y,
        CLASS_NAMES[:class_count],
        initial,
        test,
        cluster_indices,
        rare_clusters,
    )


def _select_initial_rows(
    clusters: list[Cluster], X: Floats, cluster_indices: Indices, test: RowIndices
) -> RowIndices:
    """Return, for each class, the pool row nearest the centre of its first cluster."""
    row_by_class: dict[int, int] = {}
    for index, cluster in enumerate(clusters):
        if cluster.class_code not in row_by_class:
            rows = np.setdiff1d(np.flatnonzero(cluster_indices == index), test)
            distances = np.linalg.norm(X[rows] - cluster.points.mean(axis=0), axis=1)
            row_by_class[cluster.class_code] = rows[distances.argmin()]
    return np.array([row_by_class[class_code] for class_code in sorted(row_by_class)])
