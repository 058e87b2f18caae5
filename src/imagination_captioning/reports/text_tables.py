"""A table of figures as text, in Markdown and in LaTeX."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "*": "{*}"}  # after \\, those two are options
)


class TextTable(NamedTuple):
    title: str
    columns: list[str]
    rows: list[tuple[str, list[tuple[str, str]]]]  # a name, then each figure with its interval, if any


def markdown_table(table: TextTable) -> Iterator[str]:
    yield from (f"### {_as_text(table.title)}", "", f"| | {' | '.join(map(_as_text, table.columns))} |")
    yield "|---|" + "--:|" * len(table.columns)
    for name, cells in table.rows:
        figures = " | ".join(f"{value} ({interval})" if interval else value for value, interval in cells)
        yield f"| {_as_text(name)} | {figures} |"
    yield ""


def latex_table(table: TextTable) -> Iterator[str]:
    """It needs the booktabs and graphicx packages. One that is wider than the text is shrunk to fit."""
    yield from (r"\begin{table}", r"\centering\footnotesize", rf"\caption{{{_as_latex(table.title)}}}")
    yield r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    yield from (rf"\begin{{tabular}}{{l{'r' * len(table.columns)}}}", r"\toprule")
    yield from (" & ".join(["", *map(_as_latex, table.columns)]) + r" \\", r"\midrule")
    for name, cells in table.rows:
        figures = (_as_latex(value) + (interval and rf" {{\tiny ({interval})}}") for value, interval in cells)
        yield " & ".join([_as_latex(name), *figures]) + r" \\"
    yield from (r"\bottomrule", r"\end{tabular}}", r"\end{table}", "")


def _as_latex(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)


def _as_text(name: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(name.split()))
