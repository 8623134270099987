"""From settings to an animation: one package per demo. No Streamlit."""
