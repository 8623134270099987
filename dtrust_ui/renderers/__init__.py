"""Renderers of an animation."""
