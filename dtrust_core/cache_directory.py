"""The directory of results that can be computed again."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def get_cache_directory() -> Path:
    """Return `DTRUST_DATA_DIR`, or else the user's cache directory."""
    return Path(os.environ.get("DTRUST_DATA_DIR") or user_cache_path("dtrust-lab", appauthor=False))
