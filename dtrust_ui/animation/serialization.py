"""The binary payload of animations: a JSON header, followed by the arrays that it references."""

import hashlib
import json
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from dtrust_ui.animation.charts import build_chart_panel, build_strip_panel
from dtrust_ui.animation.model import Animation, Chart, Panel, StripPlot
from dtrust_ui.animation.theme import COLOURS
from dtrust_ui.animation.ticks import fill_ticks

# Each of these types is sent as a `Panel` with ticks.
PANEL_BUILDERS: dict[type, Callable[[Any], Panel]] = {
    Panel: fill_ticks,
    Chart: build_chart_panel,
    StripPlot: build_strip_panel,
}


def serialize_animations(*animations: Animation, level: int = 1) -> bytes:
    """Return the payload of `animations`, compressed by zlib at `level`.

    In the header a dataclass is its fields, and an array its "dtype", "shape" and byte "offset".
    float64 is sent as float32, and uint8 is delta-encoded, which compresses smooth heatmaps well.
    """
    body = bytearray()
    descriptors: dict[int, dict[str, Any]] = {}  # by id, so that a shared array is sent once
    arrays = []  # keeps converted charts' arrays alive, so that no id is reused

    def encode_value(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            build_panel = PANEL_BUILDERS.get(type(value))
            return vars(build_panel(value) if build_panel else value)
        if id(value) not in descriptors:
            arrays.append(value)
            flat = value.ravel().astype(np.float32) if value.dtype == np.float64 else value.ravel()
            descriptors[id(value)] = {
                "dtype": flat.dtype.type.__name__,
                "shape": value.shape,
                "offset": len(body),
            }
            if flat.dtype == np.uint8:
                flat = np.concatenate([flat[:1], flat[1:] - flat[:-1]])
            body.extend(flat.tobytes() + bytes(-flat.nbytes % 4))
        return descriptors[id(value)]

    header = json.dumps({"animations": animations, "colours": COLOURS}, default=encode_value)
    return zlib.compress(_prepend_header(header, body), level)


def build_envelope(payload: bytes, **options: Any) -> bytes:
    """Prefix `payload` with its digest and `options`, so that users can share a cached payload."""
    return _prepend_header(json.dumps({"run": compute_digest(payload), **options}), payload)


def compute_digest(data: bytes) -> str:
    """Return 12 hexadecimal digits that identify `data`. Not for security."""
    return hashlib.sha1(data, usedforsecurity=False).hexdigest()[:12]


def _prepend_header(header: str, body: bytes | bytearray) -> bytes:
    """Return the length of the ASCII `header` as a little-endian uint32, `header` and `body`."""
    padded = header.encode() + b" " * (-len(header) % 4)  # typed arrays need 4-byte alignment
    return len(padded).to_bytes(4, "little") + padded + body
