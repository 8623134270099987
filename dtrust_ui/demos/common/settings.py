"""Typed settings: the base classes of each page's settings dataclass.

A field has the name of its control's key, plus an underscore if that is a Python keyword. It has a
default only if its control can be absent.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Literal, Self

from dtrust_ui.controls.declarations import ControlValues
from dtrust_ui.demos.common.shared_controls import find_scene_changes


@dataclass(frozen=True, kw_only=True)
class DataSettings:
    """The selection of a data set. A user's data set itself is passed separately."""

    data: str  # the name of a scene or of a public data set, or USER_DATA
    seed: int
    scene_changes: Mapping[str, float]  # the scene's sliders that are not at their defaults
    space: Literal["full", "plane"] = "plane"  # all features, or a projection to two

    @classmethod
    def from_values(cls, values: ControlValues) -> Self:
        """Build the settings from resolved control values."""
        arguments = {
            field.name: values[key]
            for field in fields(cls)
            if (key := field.name.removesuffix("_")) in values
        }
        return cls(**arguments, scene_changes=find_scene_changes(values))


@dataclass(frozen=True, kw_only=True)
class SvmSettings(DataSettings):
    """A data set and an SVM."""

    C: float
    kernel: Literal["rbf", "linear"]
    length_scale: float
    fit_intercept: bool = False  # absent on Loss bounds, whose theorem has no offset


@dataclass(frozen=True, kw_only=True)
class RunSettings(SvmSettings):
    """A simulation, apart from its strategy."""

    budget: int  # queries in total
    batch: int = 1  # queries per step
    learner: bool = False  # whether the classes of unlabelled points are hidden
