"""A static site of the lessons and the demos. It does not import Streamlit."""
