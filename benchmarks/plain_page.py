"""The baseline for the player: a slider that redraws one `st.plotly_chart` per step.

Its frames are computed once, so only rendering is measured.
"""

import numpy as np
import plotly.graph_objects as go
import streamlit as st
from plotly.subplots import make_subplots

from dtrust_ui.controls.declarations import resolve_values
from dtrust_ui.demo_page.animation_provider import get_demo_result
from dtrust_ui.demos.common import runs
from dtrust_ui.demos.common.grid import DEFAULT_RESOLUTION
from dtrust_ui.demos.common.settings import DataSettings
from dtrust_ui.demos.dtrust.demo import DTRUST

settings = resolve_values(DTRUST.form, {})
data, animation = (
    runs.load_plane_dataset(DataSettings.from_values(settings)),
    get_demo_result(DTRUST, settings).animation,
)
step = st.slider("Step", 0, 100, key="step")
figure = make_subplots(1, 2)
for column, panel in enumerate(animation.panels, 1):
    assert panel.heatmap
    z, boundary = (
        panel.heatmap.codes[step].reshape(DEFAULT_RESOLUTION, DEFAULT_RESOLUTION),
        panel.lines[0],
    )
    x, y = np.linspace(*panel.extent[:2], len(z)), np.linspace(*panel.extent[2:], len(z))
    line = boundary.xy[boundary.offsets[step] : boundary.offsets[step + 1]]
    pool = np.delete(np.column_stack([data.X, data.y]), data.test, axis=0)
    traces = [
        go.Heatmap(x=x, y=y, z=z, zsmooth="fast", showscale=False),
        go.Scatter(x=pool[:, 0], y=pool[:, 1], mode="markers", marker_color=pool[:, 2]),
        go.Scatter(x=line[:, 0], y=line[:, 1], mode="lines"),
    ]
    figure.add_traces(traces, rows=1, cols=column)
st.plotly_chart(figure.update_layout(title=f"step {step}", showlegend=False), key="chart")
