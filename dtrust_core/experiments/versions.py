"""The versions of the code that determines a run's outcome."""

import hashlib
import platform
from collections.abc import Iterable
from functools import cache
from importlib.metadata import distributions, version
from pathlib import Path

LIBRARY_NAMES = ("numpy", "scipy", "scikit-learn", "numba")


@cache
def get_versions() -> dict[str, str]:
    """Return versions by name. "dtrust_core" is a digest, which an edited checkout changes too."""
    return {
        # A checkout can run without being installed.
        **{package.name: package.version for package in distributions(name="dtrust-lab")},
        "dtrust_core": compute_files_digest(Path(__file__).parents[1].rglob("*.py"))[:12],
        "Python": platform.python_version(),
        **{name: version(name) for name in LIBRARY_NAMES},
    }


def compute_files_digest(paths: Iterable[Path]) -> str:
    """Return a hexadecimal SHA-256 digest of the contents of `paths`, in sorted order."""
    digests = (hashlib.sha256(path.read_bytes()).digest() for path in sorted(paths))
    return hashlib.sha256(b"".join(digests)).hexdigest()
