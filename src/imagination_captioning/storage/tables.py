"""Read CSV, TSV and JSON Lines tables as people save them: any separator, any letter case, a title on top."""

import csv
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from .text_files import parse_json, read_lines

# Maps the caller's name for a column to the names that a file may use, in `column_key` form, best first.
Columns = Mapping[str, Sequence[str]]

JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
IMAGE_COLUMN = (
    "image", "file_name", "filename", "file", "image_path", "path", "image_name", "image_file",
    "picture", "photo", "img", "painting", "image_id",
)  # fmt: skip

# The first separator wins a tie, so a table with one column keeps the commas in its cells.
_SEPARATORS = "\t,;|"
_LAST_HEADER_LINE = 50


class Row(NamedTuple):
    """A table row. `cells` has each requested column under the caller's name, and others by `column_key`."""

    path: Path
    line: int
    cells: dict[str, Any]

    def text(self, column: str) -> str:
        """Return the cell as stripped text: "" if it is absent or null, and digits for a JSON integer."""
        cell = self.cells.get(column)
        if cell is None:
            return ""
        if type(cell) not in (str, int):
            raise self.error(f"{column} should be text, not {cell!r:.40}")
        return str(cell).strip()

    def error(self, cause: str) -> ValueError:
        return ValueError(f"{self.path}, line {self.line}: {cause}.")


class MissingColumnError(ValueError):
    """The table lacks a required column."""


def column_key(name: str) -> str:
    """Normalise a column name, so that "File Name", "file_name" and " FILE-NAME" are equal."""
    return "_".join(name.casefold().replace("-", " ").replace("_", " ").split())


def read_table(path: Path, required: Columns, optional: Columns | None = None) -> Iterator[Row]:
    """Yield the non-empty rows of `path`.

    A `.jsonl` file has one object per line. In any other file, the header is the line that names the
    `required` columns. It also determines the separator, and any lines above it are skipped.
    """
    read = _json_rows if path.suffix.lower() in JSON_LINES_SUFFIXES else _delimited_rows
    return read(path, required, {**(optional or {}), **required})


def _json_rows(path: Path, required: Columns, wanted: Columns) -> Iterator[Row]:
    names: list[str] = []
    keys: list[str] | None = None
    for number, line in enumerate(read_lines(path), 1):
        if line.isspace():
            continue
        if not line.lstrip().startswith("{"):
            raise ValueError(f"{path}, line {number}: expected one JSON object on each line.")
        record = parse_json(line.rstrip(), path, number)
        if keys is None or list(record) != names:
            names = list(record)
            keys = _keys(names, required, wanted, f"{path}, line {number}")
        yield Row(path, number, dict(zip(keys, record.values(), strict=True)))
    if keys is None:
        raise ValueError(f"{path}: the file is empty.")


def _delimited_rows(path: Path, required: Columns, wanted: Columns) -> Iterator[Row]:
    header_line, separator, names = _find_header(path, required, wanted)
    keys = _keys(names, required, wanted, str(path))
    # Spreadsheets quote the cells of a TSV. Scripts often don't, and then a quotation mark is just text.
    quoted = separator != "\t" or _has_sound_quotes(path, header_line, separator)
    for line, cells in _split(path, header_line, separator, quoted):
        cells = [cell.strip() for cell in cells]
        if any(cells[len(keys) :]):
            raise ValueError(
                f"{path}, line {line}: {len(cells)} cells under {len(keys)} column names. "
                f"Put quotation marks around text that holds {separator!r}."
            )
        if any(cells):
            cells += [""] * (len(keys) - len(cells))
            yield Row(path, line, dict(zip(keys, cells, strict=False)))


def _find_header(path: Path, required: Columns, wanted: Columns) -> tuple[int, str, list[str]]:
    """Find the most header-like line near the top, and return its number, its separator and its cells."""
    candidates = [
        (number, separator, _header_cells(line, separator))
        for number, line in enumerate(islice(read_lines(path), _LAST_HEADER_LINE), 1)
        for separator in _SEPARATORS
        if not line.isspace()
    ]
    if not candidates:
        raise ValueError(f"{path}: the file is empty.")

    def likeness(candidate: tuple[int, str, list[str]]) -> tuple[int, int, int, int]:
        number, _, names = candidate
        keys = set(map(column_key, names))
        required_found, wanted_found = (
            sum(not keys.isdisjoint(aliases) for aliases in columns.values())
            for columns in (required, wanted)
        )
        # Prefer the widest line that names a column, since a title may be the single word "Captions".
        return required_found, wanted_found, len(keys) if wanted_found else -number, len(keys)

    return max(candidates, key=likeness)


def _header_cells(line: str, separator: str) -> list[str]:
    names = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True))
    while names and not names[-1].strip():
        names.pop()
    return names


def _keys(names: list[str], required: Columns, wanted: Columns, where: str) -> list[str]:
    """Return the key in `Row.cells` for each of a table's column `names`."""
    keys = [column_key(name) for name in names]
    renamed = {}
    for column, aliases in wanted.items():
        found = next((alias for alias in aliases if alias in keys), None)
        if found is None and column in required:
            others = f" (or {', '.join(aliases[1:])})" if aliases[1:] else ""
            present = ", ".join(name.strip() for name in names)
            raise MissingColumnError(f"{where}: no column named {aliases[0]}{others}. Found: {present:.200}")
        if found is not None and keys.count(found) > 1:
            raise ValueError(f"{where}: two columns are named {found}.")
        renamed[found] = column
    # Prefix an unchosen column whose name is a caller's name, so that it cannot shadow the chosen one.
    return [renamed.get(key, f"_{key}" if key in wanted else key) for key in keys]


def _split(path: Path, header_line: int, separator: str, quoted: bool) -> Iterator[tuple[int, list[str]]]:
    """Yield the starting line number and the cells of each row below the header."""
    reader = csv.reader(
        islice(read_lines(path), header_line, None),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,  # otherwise one stray quotation mark would swallow the rows below it
    )
    line = header_line + 1
    try:
        for cells in reader:
            yield line, cells
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"{path}, line {line}: a quotation mark is stray or unclosed, or the file is cut off ({error})."
        ) from None


def _has_sound_quotes(path: Path, header_line: int, separator: str) -> bool:
    try:
        deque(_split(path, header_line, separator, quoted=True), maxlen=0)
    except ValueError:
        return False
    return True
