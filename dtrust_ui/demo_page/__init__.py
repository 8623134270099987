"""The Streamlit side of a demo: its widgets, its URL state and its player."""
