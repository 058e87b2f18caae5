"""The pieces of HTML in views.html. Each value is escaped, so that users' text stays text."""

from typing import Any

from ..reports.templates import templates_of

_VIEWS = templates_of(__package__).get_template("views.html")


def render(view: str, *values: Any, **named: Any) -> str:
    return str(getattr(_VIEWS.module, view)(*values, **named))
