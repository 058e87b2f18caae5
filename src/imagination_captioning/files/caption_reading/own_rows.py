"""What is particular to the rows that `imagine caption` writes, which their owner may since have edited."""

from collections.abc import Mapping
from typing import Any

from ...text.similes import Simile
from ...text.words import split_words
from ..caption_writers import FORMAT_VERSION
from .cells import captions_in
from .columns import STYLES, Column, Columns
from .table import Record, Table

_FIELDS = {*STYLES, *Simile._fields, "style", "score", "reason", "rank", "model"}
_VERSIONS = {spelling for n in range(1, FORMAT_VERSION + 1) for spelling in (f"{n}", f"{n}.0")} | {"", "None"}


def check_and_unescape(table: Table, columns: Columns) -> None:
    """Refuse a later format, and remove the apostrophes that keep a spreadsheet from running a cell."""
    if not (version := columns.get("format_version")):
        return
    for record in table.records:
        check_version(version.of(record), f"{table.path}, {record.place}")
        if isinstance(version.of(record), str):  # as every cell of a CSV is
            texts = {name: cell for name, cell in record.cells.items() if isinstance(cell, str)}
            record.cells.update({name: text.removeprefix("'") for name, text in texts.items()})


def check_version(version: object, place: str) -> None:
    if str(version) not in _VERSIONS:
        raise ValueError(
            f"{place}: format_version is {str(version)!r:.20}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade imagination-captioning."
        )


def style_columns(columns: Columns) -> list[Column]:
    """Return the columns with a caption in each style, both of which a dataset should learn from."""
    return [column for style in STYLES if style in columns.of_sentences() and (column := columns.get(style))]


def own_fields(record: Record) -> dict[str, Any]:
    """Return those of a row's cells that `imagine caption` writes, in whatever letter case they now are."""
    return {key: cell for name, cell in record.cells.items() if (key := name.strip().lower()) in _FIELDS}


def model_wrote(simile: str, fields: Mapping[str, Any]) -> bool:
    """Whether `simile` is unedited. Its parts are in cells of their own, which nobody troubles to edit."""
    parts = " ".join(str(fields.get(part) or "") for part in Simile._fields)
    return bool(simile) and split_words(simile) == split_words(parts)


def edited_captions(record: Record, chosen: list[str], styles: list[Column]) -> list[str]:
    """Return a row's distinct captions. If one of a simile's two cells was edited, keep only the edit."""
    by_style = {column.name.lower(): captions_in(column.of(record)) for column in styles}
    texts = [*chosen, *(text for own in by_style.values() for text in own)]
    fields = own_fields(record)
    if fields.get("style") == "imaginative" and chosen != by_style.get("imaginative", chosen):
        texts = [text for text in texts if not model_wrote(text, fields)]
    return list(dict.fromkeys(filter(None, texts))) or [""]
