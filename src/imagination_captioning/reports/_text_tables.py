"""A table of figures as text, and in Markdown."""

import re
from collections.abc import Iterator
from typing import NamedTuple


class TextTable(NamedTuple):
    title: str
    columns: list[str]
    rows: list[tuple[str, list[tuple[str, str]]]]  # a name, then each figure with its interval, if any


def markdown_table(table: TextTable) -> Iterator[str]:
    yield from (f"### {table.title}", "", f"| | {' | '.join(map(_as_text, table.columns))} |")
    yield "|---|" + "--:|" * len(table.columns)
    for name, cells in table.rows:
        figures = " | ".join(f"{value} ({interval})" if interval else value for value, interval in cells)
        yield f"| {_as_text(name)} | {figures} |"
    yield ""


def _as_text(name: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(name.split()))
