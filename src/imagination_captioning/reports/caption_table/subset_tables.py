"""Format one subset of Table 4 as text tables: its scores, and the paired differences between its rows."""

from collections.abc import Iterator
from typing import Any

from ..text_tables import TextTable

_LABELS = {
    "bleu_1": "B1",
    "bleu_2": "B2",
    "bleu_3": "B3",
    "bleu_4": "B4",
    "meteor": "M",
    "rouge_l": "R",
    "cider": "CIDEr",
    "cscorer": "CScorer",
    "imaginative_rate": "similes",
    "anomaly_rate": "broken",
}
_COMPARED = ("bleu_4", "meteor", "cider", "cscorer")


def subset_tables(subset: dict[str, Any], data: str, every_interval: bool) -> Iterator[TextTable]:
    if not (rows := subset["rows"]):
        return
    name = "All" if subset["subset"] == "whole" else subset["subset"]
    measures = [key for key in _LABELS if key in rows[0]]
    yield TextTable(
        f"{name} of {data}: {subset['pictures']:,} pictures, "
        f"{subset['references'] / subset['pictures']:.1f} references each (scores times 100)",
        [*(_LABELS[key] for key in measures), "words"],
        [
            (
                _name(row),
                [
                    *(_cell(row[key], ".1f", every_interval) for key in measures),
                    (f"{row['vocabulary']:,}", ""),
                ],
            )
            for row in rows
        ],
    )
    compared = [key for key in _COMPARED if key in measures]
    by_baseline: dict[str, list[tuple[str, list[tuple[str, str]]]]] = {}
    for gap in subset["differences"]:
        cells = [_cell(gap[key], "+z.1f") for key in compared] + [_cell(gap["bleu_4_ratio"], ".2f", scale=1)]
        by_baseline.setdefault(_name(gap["against"]), []).append((_name(gap), cells))
    for baseline, gaps in by_baseline.items():
        title = f"{name}: minus {baseline}, with paired 95% intervals"
        yield TextTable(title, [*(_LABELS[key] for key in compared), "B4 ratio"], gaps)


def _name(row: dict[str, Any]) -> str:
    return row["model"] if row["style"] == "free" else f"{row['model']} ({row['style']})"


def _cell(
    figure: dict[str, float] | None, form: str, interval: bool = True, scale: int = 100
) -> tuple[str, str]:
    if figure is None:
        return "-", ""
    value, low, high = (format(scale * figure[key], form) for key in ("value", "low", "high"))
    return value, f"{low} to {high}" if interval else ""
