"""Read CSV, TSV and JSON Lines tables as people save them: any separator, any letter case, a title on top."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .delimited import best_header, column_key, possible_headers, rows_below
from .text_files import parse_json, read_lines

# Maps the caller's name for a column to the names that a file may use, in `column_key` form, best first.
Columns = Mapping[str, Sequence[str]]

JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
IMAGE_COLUMN = (
    "image", "file_name", "filename", "file", "image_path", "path", "image_name", "image_file",
    "picture", "photo", "img", "painting", "image_id",
)  # fmt: skip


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
    lines = list(read_lines(path))
    if not (candidates := possible_headers(lines)):
        raise ValueError(f"{path}: the file is empty.")
    header = best_header(candidates, required.values(), wanted.values())
    keys = _keys(header.names, required, wanted, str(path))
    for line, cells in rows_below(header, lines, path):
        if any(cells):
            yield Row(path, line, dict(zip(keys, cells, strict=True)))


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
