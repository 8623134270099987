"""Defaults of the Compare page and `dtrust compare`. No imports, so that --help is fast."""

STRATEGIES = ("dtrust", "margin", "max-herding", "herded-margin")
BUDGET = 60
SEEDS = 5
