"""Read the sheets of an Excel workbook."""

import warnings
import zipfile
from contextlib import closing
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from ...storage.delimited import NumberedRow
from .columns import Wanted
from .damage import reading_as
from .grids import grid_table
from .limits import check_size
from .parts import choose_part
from .table import Table

_FORMAT = "an Excel workbook"


def is_workbook(path: Path) -> bool:
    """Whether a file that starts as a zip does is a workbook."""
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return True
    with reading_as("a ZIP archive", path), zipfile.ZipFile(path) as archive:
        return "xl/workbook.xml" in archive.namelist()


def workbook_table(path: Path, wanted: Wanted) -> Table:
    with reading_as(_FORMAT, path), path.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
        parts = zipfile.ZipFile(file).infolist()
        check_size(
            path, size=sum(part.file_size for part in parts if not part.filename.startswith("xl/media/"))
        )
        with closing(openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)) as book:
            sheets = {
                sheet.title: _rows(sheet, path) for sheet in book.worksheets if sheet.sheet_state == "visible"
            }
    tables = {name: grid_table(rows, path, _FORMAT, wanted) for name, rows in sheets.items() if rows}
    return choose_part(tables, wanted, "sheet") if tables else Table(path, _FORMAT, [])


def _rows(sheet: Any, path: Path) -> list[NumberedRow]:
    sheet.reset_dimensions()  # the stated ones may be too small, or take in every formatted cell
    rows, size = [], 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = ["" if value is None else unescape(str(value)).strip() for value in values]
        # Each text is stored once however many cells show it, so the file's own size says too little.
        check_size(path, size=(size := size + len(cells) + sum(map(len, cells))), rows=number)
        while cells and not cells[-1]:
            cells.pop()
        rows.append((number, cells))
    while rows and not rows[-1][1]:
        rows.pop()
    return rows
