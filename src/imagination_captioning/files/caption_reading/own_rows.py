"""What is particular to the rows that `imagine caption` writes, which their owner may since have edited."""

from ...text.words import split_words
from ..caption_writers import FORMAT_VERSION
from .cells import captions_in
from .columns import STYLES, Column, Columns
from .table import Record, Table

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


def edited_captions(record: Record, chosen: list[str], styles: list[Column]) -> list[str]:
    """Return a row's distinct captions. If one of a simile's two cells was edited, keep only the edit."""
    by_style = {column.name.lower(): captions_in(column.of(record)) for column in styles}
    texts = [*chosen, *(text for own in by_style.values() for text in own)]
    if record.cells.get("style") == "imaginative" and chosen != by_style.get("imaginative", chosen):
        # The parts of the simile show what the model wrote.
        parts = (str(record.cells.get(part) or "") for part in ("subject", "keyword", "comparison"))
        original = split_words(" ".join(parts))
        texts = [text for text in texts if split_words(text) != original]
    return list(dict.fromkeys(filter(None, texts))) or [""]
