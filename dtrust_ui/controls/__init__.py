"""Control declarations and their URL encoding. This package does not import Streamlit."""
