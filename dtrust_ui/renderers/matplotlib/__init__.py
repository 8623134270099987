"""Draws an animation for print and video. Matplotlib is imported by the first drawing."""
