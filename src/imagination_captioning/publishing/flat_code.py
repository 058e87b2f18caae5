"""Flatten our modules into one folder, since transformers cannot load remote code from subpackages.

`text/words.py` becomes `text__words.py`, and each relative import is rewritten to match.
"""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path
from pkgutil import iter_modules


def flat_modules(entry: Path) -> dict[str, str]:
    """Return the source of the top-level module `entry` and its relative imports, by flattened file name."""
    root, waiting = entry.parent, [entry]
    sources: dict[str, str] = {}
    while waiting:
        file = waiting.pop()
        if (name := f"{_flat_name(file, root)}.py") in sources:
            continue
        source = file.read_text(encoding="utf-8")
        lines = source.split("\n")
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.ImportFrom) and node.level:
                imported, line = _imported_file(node, file, root), node.lineno - 1
                lines[line] = re.sub(
                    r"from \.\S*", f"from .{_flat_name(imported, root)}", lines[line], count=1
                )
                waiting.append(imported)
        sources[name] = "\n".join(lines)
    return sources


def _imported_file(node: ast.ImportFrom, importer: Path, root: Path) -> Path:
    package = ".".join(["root", *importer.relative_to(root).parent.parts])
    _, *parts = resolve_name("." * node.level + (node.module or ""), package).split(".")
    path = root.joinpath(*parts)
    # transformers follows only `from .module import name`, so it would silently miss `from . import module`.
    if {module.name for module in iter_modules([str(path)])} & {alias.name for alias in node.names}:
        raise ValueError(
            f"{importer}, line {node.lineno}: exported code must import names, not whole modules."
        )
    return path / "__init__.py" if (path / "__init__.py").is_file() else path.with_suffix(".py")


def _flat_name(file: Path, root: Path) -> str:
    return "__".join(file.relative_to(root).with_suffix("").parts).removesuffix("____init__")
