"""Find the header and the separator of a table in lines of text, and split the lines into cells."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

# The first separator wins a tie, so a table with one column keeps the commas in its cells.
SEPARATORS = "\t,;|"
LAST_HEADER_LINE = 50

NumberedRow = tuple[int, list[Any]]  # the line on which a row starts, and its cells


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


def column_key(name: str) -> str:
    """Normalise a column name, so that "File Name", "file_name" and " FILE-NAME" are equal."""
    return "_".join(name.casefold().replace("-", " ").replace("_", " ").split())


def possible_headers(lines: Iterable[str]) -> list[Header]:
    """Return each line near the top, split by each separator."""
    return [
        Header(number, separator, _header_cells(line, separator))
        for number, line in enumerate(islice(lines, LAST_HEADER_LINE), 1)
        for separator in SEPARATORS
        if line.strip()
    ]


def best_header(
    candidates: Iterable[Header], required: Iterable[Iterable[str]], wanted: Iterable[Iterable[str]]
) -> Header:
    """Return the candidate that names the most columns. A column is a list of names as `column_key`s."""

    def likeness(header: Header) -> tuple[int, int, int, int]:
        keys = set(map(column_key, header.names))
        required_found, wanted_found = (
            sum(not keys.isdisjoint(aliases) for aliases in columns) for columns in (required, wanted)
        )
        # Prefer the widest line that names a column, since a title may be the single word "Captions".
        return required_found, wanted_found, len(keys) if wanted_found else -header.line, len(keys)

    return max(candidates, key=likeness)


def split_rows(lines: Sequence[str], skipped: int, separator: str, path: Path) -> Iterator[NumberedRow]:
    """Yield the rows after the first `skipped` lines, with stripped cells."""
    # Spreadsheets quote the cells of a TSV. Scripts often don't, and then a quotation mark is just text.
    quoted = separator != "\t" or _has_sound_quotes(lines, skipped, path)
    for line, cells in _split(lines, skipped, separator, path, quoted):
        yield line, [cell.strip() for cell in cells]


def rows_below(header: Header, lines: Sequence[str], path: Path) -> Iterator[NumberedRow]:
    """Yield the rows below `header`, each with one cell for each of its names."""
    width = len(header.names)
    for line, cells in split_rows(lines, header.line, header.separator, path):
        if any(cells[width:]):
            raise ValueError(
                f"{path}, line {line}: {len(cells)} cells under {width} column names. "
                f"Put quotation marks around text that holds {header.separator!r}."
            )
        yield line, cells[:width] + [""] * (width - len(cells))


def _header_cells(line: str, separator: str) -> list[str]:
    names = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True))
    while names and not names[-1].strip():
        names.pop()
    return [name.strip() for name in names]


def _split(
    lines: Sequence[str], skipped: int, separator: str, path: Path, quoted: bool
) -> Iterator[NumberedRow]:
    reader = csv.reader(
        islice(lines, skipped, None),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,  # otherwise one stray quotation mark would swallow the rows below it
    )
    line = skipped + 1
    try:
        for cells in reader:
            yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"{path}, line {line}: a quotation mark is stray or unclosed, or the file is cut off ({error})."
        ) from None


def _has_sound_quotes(lines: Sequence[str], skipped: int, path: Path) -> bool:
    try:
        deque(_split(lines, skipped, "\t", path, quoted=True), maxlen=0)
    except ValueError:
        return False
    return True
