"""`python launcher.py MODULE ...` is `python -m MODULE ...` with the lessons of tests/lessons."""

import os
import runpy
import sys
from pathlib import Path

from dtrust_ui.paths import LESSONS_VARIABLE

LAUNCHER_COMMAND = (sys.executable, __file__)

if __name__ == "__main__":
    os.environ.setdefault(LESSONS_VARIABLE, str(Path(__file__).parent / "lessons"))
    runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)
