"""The Loss bounds demo."""
