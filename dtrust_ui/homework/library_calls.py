"""Detects calls of the library's own solutions, whatever alias, wrapper or thread makes them."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from types import CodeType
from typing import Any

from dtrust_core.engine import loops

TOOL_ID = 4  # `sys.monitoring` assigns 0, 1, 2 and 5 to debuggers, profilers and the like
LIBRARY_MODULE = re.compile(r"dtrust_(core|ui)\b")
# The excluded modules run a student's function, or implement its argument `at`.
SOLUTION_MODULE = re.compile(
    r"dtrust_core\.(bounds|strategies\.(?!base|farthest_first|function|retraining))"
    r"|dtrust_ui\.(?!homework\.(checks|contest))"
)
COMPILED_SOLUTIONS = (loops.find_top_two, loops.compute_augmented_f_disc, loops.compute_f_rank)


@contextmanager
def record_library_calls() -> Iterator[list[str]]:
    """Yield a list that receives the name of each library solution that the block calls."""
    names: list[str] = []
    monitoring, events = sys.monitoring, sys.monitoring.events

    def handle_start(code: CodeType, offset: int) -> Any:
        if not SOLUTION_MODULE.match(module := sys._getframemodulename(1) or ""):
            return monitoring.DISABLE
        return names.append(f"{module}.{code.co_name}".removesuffix(".__init__"))

    def handle_call(code: CodeType, offset: int, function: Any, argument: Any) -> Any:
        """Record a direct call of a compiled function, which starts no Python frame."""
        if LIBRARY_MODULE.match(sys._getframemodulename(1) or ""):
            return monitoring.DISABLE
        function = function.func if isinstance(function, partial) else function
        return names.extend(each.__name__ for each in COMPILED_SOLUTIONS if each is function)

    monitoring.use_tool_id(TOOL_ID, "dtrust")
    try:
        monitoring.register_callback(TOOL_ID, events.PY_START, handle_start)
        monitoring.register_callback(TOOL_ID, events.CALL, handle_call)
        monitoring.set_events(TOOL_ID, events.PY_START | events.CALL)
        yield names
    finally:
        monitoring.free_tool_id(TOOL_ID)
