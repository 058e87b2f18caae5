"""A result of `caption_table` for people: its tables as text, and each model's captions to read."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..data.caption_writers import open_output
from ._text_tables import TextTable, markdown_table

__all__ = ["write_report"]

FILES = ("results.json", "table.md")

_MEASURES = {
    "simile_found": ("simile: its picture is found", ".1%"),
    "literal_found": ("literal: its picture is found", ".1%"),
    "thing_rate": ("similes that compare to a thing", ".1%"),
    "tautology_rate": ("tautologies", ".1%"),
    "distinct_rate": ("distinct similes", ".1%"),
    "commonest_ending_rate": ("similes that end in the commonest last word", ".1%"),
    "commonest_ending": ("that word", ""),
    "vocabulary_ratio": ("vocabulary, of people's", ".1%"),
    "simile_copied_rate": ("similes copied from training", ".1%"),
    "literal_copied_rate": ("literal captions copied from training", ".1%"),
    "anomaly_rate": ("stutter, never-ending or unfinished", ".1%"),
    "called_painting_rate": ("called a painting", ".1%"),
    "simile_cider": ("simile CIDEr", ".3f"),
    "literal_cider": ("literal CIDEr", ".3f"),
    "literal_cider_ratio": ("literal CIDEr, over the baseline's", ".2f"),
    "chosen_rate": ("pictures that get the simile", ".1%"),
}


def write_report(result: dict[str, Any], folder: Path) -> None:
    """Write results.json, which has every caption, and table.md."""
    folder.mkdir(parents=True, exist_ok=True)
    data, table = (folder / name for name in FILES)
    with open_output(data) as file:
        file.write(json.dumps(result, indent=2) + "\n")
    with open_output(table) as file:
        file.write("\n".join(line for each in text_tables(result) for line in markdown_table(each)))


def text_tables(result: dict[str, Any]) -> Iterator[TextTable]:
    for table in result["tables"]:
        rows = [
            (label, [("-" if row[key] is None else format(row[key], form), "") for row in table["rows"]])
            for key, (label, form) in _MEASURES.items()
        ]
        title = f"Captions of {table['data']}, {table['split']} split: {table['pictures']:,} pictures"
        yield TextTable(title, [row["model"] for row in table["rows"]], rows)
