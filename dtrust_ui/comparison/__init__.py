"""Experiments in the user interface: the Compare and Parameters pages, and their reports."""
