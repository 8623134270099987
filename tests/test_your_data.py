"""`Drawing`: spraying, erasing, its limits and its data set."""

import numpy as np

from dtrust_ui.demos.common.user_dataset import MAX_ANIMATED_ROWS
from dtrust_ui.user_data.drawing import BOARD_HALF_WIDTH, Drawing

PATH = np.array([[-4.0, 0.0], [4.0, 0.0]])


def test_spray_covers_the_path_between_distant_vertices():
    drawing = Drawing().spray_points(PATH, 0.5, 0)
    assert np.histogram(drawing.xy[:, 0], 8, (-4, 4))[0].min() > 5
    assert np.abs(drawing.xy[:, 1]).max() < 1


def test_erase_removes_only_points_within_the_radius():
    drawing = (
        Drawing()
        .add_points(np.array([[0, 0.4], [0, 0.6]]), 0)
        .add_points(np.array([[2, -0.4], [5, 0]]), 1)
    )
    remaining = drawing.erase_points(PATH, 0.5)
    assert (remaining.xy.tolist(), remaining.labels.tolist()) == ([[0, 0.6], [5, 0]], ["A", "B"])
    assert not Drawing().erase_points(PATH, 0.5)


def test_points_are_limited_in_extent_and_count():
    assert (
        Drawing()
        .spray_points(np.array([[BOARD_HALF_WIDTH, -5], [BOARD_HALF_WIDTH, 5]]), 2, 0)
        .xy.max()
        <= BOARD_HALF_WIDTH
    )
    assert len(Drawing().add_points(np.zeros((MAX_ANIMATED_ROWS + 1, 2)), 0)) == MAX_ANIMATED_ROWS


def test_dataset_requires_two_classes_and_a_test_point():
    one_class = Drawing().add_points(PATH, 0)
    assert one_class.dataset is None
    assert Drawing().add_points(PATH[:1], 0).add_points(PATH[1:], 1).dataset is None
    assert len(
        one_class.add_points(PATH[:1] + 1, 1).dataset.get_plane_dataset(0).run("dtrust").accuracy
    )
