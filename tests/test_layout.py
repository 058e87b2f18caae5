"""Imports go one way, as docs/architecture.md says."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import imagination_captioning

PACKAGE = Path(imagination_captioning.__file__).parent
LEVELS = {
    "demo": 3,
    "publishing": 3,
    "reports": 2,
    "training": 2,
    "metrics": 1,
    "data": 1,
}  # the top level is 0


def imports():
    """Each module's subpackage and file, with each subpackage or top-level module that it imports from."""
    for file in PACKAGE.rglob("*.py"):
        package = ".".join(file.relative_to(PACKAGE.parent).parent.parts)
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                name = resolve_name("." * node.level + (node.module or node.names[0].name), package)
                yield file.relative_to(PACKAGE), name.split(".")[1]


def test_no_module_imports_from_a_level_above_its_own():
    found = list(imports())
    assert (Path("demo/app.py"), "metrics") in found
    assert not [(file, name) for file, name in found if LEVELS.get(name, 0) > LEVELS.get(file.parts[0], 0)]
