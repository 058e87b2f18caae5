"""Write a result of `metric_table` in readable form: its tables, and the paper's Figure 6."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...files.caption_writers import open_output
from ...storage.atomic import atomic_path
from ..text_tables import TextTable, markdown_table
from .figures import MEASURES

__all__ = ["write_report"]

FILES = ("results.json", "table.md", "figure.png")

_LABELS = {measure: measure.replace("_", " ") for measure in MEASURES}
# The Okabe-Ito palette, as in the audit.
_COLOURS = {
    "scorer": "#0072b2",
    "ablation": "#56b4e9",
    "baseline": "#e69f00",
    "outside": "#009e73",
    "control": "#999999",
}


def write_report(result: dict[str, Any], folder: Path) -> None:
    """Write results.json, table.md and figure.png."""
    folder.mkdir(parents=True, exist_ok=True)
    data, table, figure = (folder / name for name in FILES)
    with open_output(data) as file:
        file.write(json.dumps(result, indent=2) + "\n")
    with open_output(table) as file:
        file.write("\n".join(_markdown(result)))
    with atomic_path(figure) as scratch:
        _figure(result).savefig(scratch, format="png", dpi=150)


def text_tables(result: dict[str, Any]) -> Iterator[TextTable]:
    for table in result["tables"]:
        rows = [
            (_name(row, table, "tuples"), [_cell(row[key], form) for key in MEASURES])
            for part, form in (("rows", ".3f"), ("gains", "+.3f"))
            for row in table[part]
        ]
        yield TextTable(_title(table), list(_LABELS.values()), rows)
    if expert := result["expert"]:
        rows = [(_name(row, expert, "pairs"), [_cell(row["tau_c"], ".1f")]) for row in expert["rows"]]
        yield TextTable(_expert_title(expert), ["Kendall's τc"], rows)


def signatures(result: dict[str, Any]) -> list[str]:
    rows = (row for table in (*result["tables"], result["expert"]) if table for row in table["rows"])
    return list(dict.fromkeys(row["signature"] for row in rows if row["signature"]))


def _title(table: dict[str, Any]) -> str:
    counts = f"{table['tuples']:,} tuples of {table['pictures']:,} pictures"
    return f"Accuracy on {table['data']}, {table['split']} split, {table['fakes']} fakes: {counts}"


def _expert_title(expert: dict[str, Any]) -> str:
    return f"Agreement with Flickr8k-Expert: {expert['pairs']:,} pairs of {expert['pictures']:,} photos"


def _name(row: dict[str, Any], table: dict[str, Any], unit: str) -> str:
    is_whole = row.get(unit, table[unit]) == table[unit]
    return row["name"] if is_whole else f"{row['name']} ({row[unit]:,} {unit})"


def _cell(figure: dict[str, float], form: str) -> tuple[str, str]:
    low, high = (format(figure[end], form.lstrip("+")) for end in ("low", "high"))
    return format(figure["value"], form), f"{low} to {high}"


def _markdown(result: dict[str, Any]) -> Iterator[str]:
    for table in text_tables(result):
        yield from markdown_table(table)
    yield from ("In brackets, 95% bootstrap intervals over pictures. A tie counts as wrong.", "")
    yield from (f"    {' '.join(signature.split())}" for signature in signatures(result))
    yield ""


def _figure(result: dict[str, Any]) -> Figure:
    """Draw a row of panels for each table: a bar and interval for each metric, and a line at chance level."""
    tables = [table for table in (*result["tables"], result["expert"]) if table]
    heights = [1.1 + 0.24 * len(table["rows"]) for table in tables]
    figure = Figure(figsize=(13, sum(heights)), layout="constrained")
    strips = figure.subfigures(len(tables), 1, squeeze=False, height_ratios=heights)[:, 0]
    for strip, table in zip(strips, tables, strict=True):
        if table is result["expert"]:
            strip.suptitle(_expert_title(table), fontweight="bold")
            _bars(strip.subplots(), table["rows"], "tau_c", "Kendall's τc", chance=0, digits=1)
            continue
        strip.suptitle(_title(table), fontweight="bold")
        for axes, (key, label) in zip(
            strip.subplots(1, len(MEASURES), sharey=True), _LABELS.items(), strict=True
        ):
            _bars(axes, table["rows"], key, label, chance=0.25 if key == "best_of_four" else 0.5, digits=2)
            axes.set(xlim=(0, 1.17), xticks=[0, 0.5, 1])
    return figure


def _bars(axes: Axes, rows: list[dict[str, Any]], key: str, title: str, chance: float, digits: int) -> None:
    positions = -np.arange(len(rows))
    values, lows, highs = ([row[key][end] for row in rows] for end in ("value", "low", "high"))
    axes.barh(positions, values, color=[_COLOURS[row["group"]] for row in rows])
    axes.hlines(positions, lows, highs, color="black", linewidth=1)
    axes.axvline(chance, color="black", linestyle=":", linewidth=0.8)
    for position, value, high in zip(positions, values, highs, strict=True):
        label = f"{value:.{digits}f}"
        axes.annotate(
            label, (max(high, 0), position), (3, 0), textcoords="offset points", va="center", fontsize=8
        )
    axes.set_yticks(positions, [row["name"] for row in rows], parse_math=False)
    axes.set_title(title, fontsize=10)
    axes.margins(y=0.02)
    axes.spines[["top", "right"]].set_visible(False)
