"""The game, Beat the sampler."""
