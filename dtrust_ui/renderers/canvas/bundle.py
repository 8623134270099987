"""The frontend as one script and one style sheet, which saves a request per module."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

FRONTEND_DIRECTORY = Path(__file__).parent / "frontend"
CSS = "".join(path.read_text(encoding="utf-8") for path in sorted(FRONTEND_DIRECTORY.glob("*.css")))
# The only import and export syntax that the frontend's modules use.
IMPORT_PATTERN = re.compile(r'^import (\{[^}]*\}) from "\./(\w+)\.js";$', re.MULTILINE)
EXPORT_PATTERN = re.compile(
    r"^export ((?:const|class|function|async function) (\w+))", re.MULTILINE
)


@cache
def bundle_script(entry_path: Path) -> str:
    """Return the module at `entry_path`, preceded by the frontend modules that it depends on."""
    source = entry_path.read_text(encoding="utf-8")
    return "".join(_bundle_dependencies(source, set())) + _rewrite_imports(source)


def _bundle_dependencies(source: str, visited: set[str]) -> Iterator[str]:
    """Yield each dependency of `source` not in `visited`, in its own scope, in import order."""
    for _, module_name in IMPORT_PATTERN.findall(source):
        if module_name not in visited:
            visited.add(module_name)
            module = (FRONTEND_DIRECTORY / f"{module_name}.js").read_text(encoding="utf-8")
            yield from _bundle_dependencies(module, visited)
            exports = ", ".join(name for _, name in EXPORT_PATTERN.findall(module))
            body = _rewrite_imports(EXPORT_PATTERN.sub(r"\1", module))
            yield f"const {module_name}_js = (() => {{\n{body}return {{ {exports} }};\n}})();\n"


def _rewrite_imports(source: str) -> str:
    return IMPORT_PATTERN.sub(
        lambda match: f"const {match[1].replace(' as ', ': ')} = {match[2]}_js;", source
    )
