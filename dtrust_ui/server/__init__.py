"""The HTTP side of the dashboard: who may connect, its URLs, and its startup."""
