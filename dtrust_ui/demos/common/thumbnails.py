"""Thumbnails of queried rows, for data sets of images."""

from collections.abc import Callable

from dtrust_core.simulation import Dataset, Step
from dtrust_ui.animation.model import Thumbnail, ThumbnailRow
from dtrust_ui.demos.common.layer_builder import LayerBuilder
from dtrust_ui.demos.common.projected_dataset import Images, ProjectedDataset


class ThumbnailCollector:
    """Collects the rows of `data` that an animation shows as images, without duplicates."""

    def __init__(self, data: Dataset) -> None:
        self._images = data.projection.images if isinstance(data, ProjectedDataset) else None
        self._image_indices: dict[int, int] = {}  # by data set index

    @property
    def has_images(self) -> bool:
        return self._images is not None

    def add_image(self, dataset_index: int) -> int:
        """Collect the row `dataset_index`, and return its index into `get_images()`."""
        return self._image_indices.setdefault(int(dataset_index), len(self._image_indices))

    def build_rows(
        self,
        title: str,
        builder: LayerBuilder,
        panel_index: int | None = None,
        includes_step: Callable[[Step], bool] = lambda step: True,
    ) -> list[ThumbnailRow]:
        """Return one row with the queries of the included steps, or none without images."""
        if not self.has_images:
            return []
        thumbnails = [
            Thumbnail(self.add_image(dataset_index), step_index)
            for step_index, step in enumerate(builder.run.steps)
            if includes_step(step)
            for dataset_index in builder.run.pool[step.picks]
        ]
        return [ThumbnailRow(title, thumbnails, panel_index)]

    def get_images(self) -> Images | None:
        """Return the images collected so far, for `Animation.images`."""
        return None if self._images is None else self._images[list(self._image_indices)]
