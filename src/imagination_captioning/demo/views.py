"""The pages' HTML macros and scripts. Values are escaped, so that users' text is never read as HTML."""

from pathlib import Path
from typing import Any

from ..reports.templates import templates_of

_MODULES = [
    templates_of(__package__).get_template(name).module for name in ("views.html", "review_views.html")
]


def render(view: str, *values: Any, **named: Any) -> str:
    macro = next(getattr(module, view) for module in _MODULES if hasattr(module, view))
    return str(macro(*values, **named))


def script(*names: str) -> str:
    """Return these .js files as one script, in which each sees what the others define."""
    return "\n".join(Path(__file__).with_name(f"{name}.js").read_text(encoding="utf-8") for name in names)
