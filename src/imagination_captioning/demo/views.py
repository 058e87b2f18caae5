"""Render the HTML macros in views.html. Values are escaped, so that users' text is never read as HTML."""

from typing import Any

from ..reports.templates import templates_of

_VIEWS = templates_of(__package__).get_template("views.html")


def render(view: str, *values: Any, **named: Any) -> str:
    return str(getattr(_VIEWS.module, view)(*values, **named))
