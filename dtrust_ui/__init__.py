"""The dashboard, the commands and notebooks: controls, pictures and prose, but no formulas."""

lazy from dtrust_ui.notebook import show

__all__ = ["show"]
