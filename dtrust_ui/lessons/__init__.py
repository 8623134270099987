"""Guided lessons: loading and validating their files, and the Lessons page."""
