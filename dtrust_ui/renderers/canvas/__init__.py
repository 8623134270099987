"""The player, which draws an animation on a browser's canvases. It does not import Streamlit."""
