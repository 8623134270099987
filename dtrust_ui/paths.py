"""The application's directory, and the environment variables that name a user's directories."""

from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).parent
# Contains dashboard.py, pages/ and lessons/: inside the installed package, or a checkout's root.
APP_DIRECTORY = (
    _PACKAGE_DIRECTORY / "app"
    if (_PACKAGE_DIRECTORY / "app").is_dir()
    else _PACKAGE_DIRECTORY.parent
)
LESSONS_VARIABLE = "DTRUST_LESSONS"  # a directory of additional lesson files
STRATEGIES_VARIABLE = "DTRUST_STRATEGIES"  # a directory of strategy files
