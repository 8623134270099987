"""The room of `dtrust --room`: its users, polls and leaderboard, and the Class page."""
