"""Choose the reader for a file, and the files to read in a folder."""

import re
import tarfile
from pathlib import Path

from ...storage.tables import MissingColumnError
from ..folder import CAPTION_FILE_DEPTH, walk
from ..split_names import split_in_name
from .columns import Columns, Use, Wanted
from .parquet import parquet_table
from .sidecars import sidecar_table, tar_table
from .table import NotCaptionsError, Table
from .text import text_table
from .workbook import is_workbook, workbook_table

_NOT_A_TABLE = r"(?!splits\.csv|~\$)"  # a list of splits, and Excel's lock file
_METADATA = r"metadata\.(jsonl|csv|parquet)"
_TABLES = rf"{_NOT_A_TABLE}.*\.(csv|tsv|jsonl|ndjson)|captions\.txt"
_SHARDS = r".*\.(tar|tgz|tar\.gz)"
_OTHER_TABLES = rf"{_NOT_A_TABLE}.*\.(parquet|xlsx|json|token)"
_TEXT_TABLES = r".*\.txt"
CAPTION_FILES = "|".join([_TABLES, _SHARDS, _OTHER_TABLES, _TEXT_TABLES, r".*\.(caption|xmp)"])


def open_tables(path: Path, wanted: Wanted) -> list[Table]:
    """Return a file's table, or those of a folder, which may have one for each split or shard."""
    if not path.exists():
        raise FileNotFoundError(f"{path}: no such file or folder.")
    return _folder_tables(path, wanted) if path.is_dir() else [_file_table(path, wanted)]


def _file_table(path: Path, wanted: Wanted) -> Table:
    if path.is_file():  # a pipe can be read only once
        with path.open("rb") as file:
            start = file.read(tarfile.BLOCKSIZE)
        if start.startswith(b"PAR1") and (b"\0" in start or path.suffix.lower() == ".parquet"):
            return parquet_table(path, wanted)
        if start.startswith(b"PK\3\4") and is_workbook(path):
            return workbook_table(path, wanted)
        if start[257:263] in (b"ustar\0", b"ustar ") or re.fullmatch(_SHARDS, path.name, re.IGNORECASE):
            return tar_table(path, wanted)
    return text_table(path, wanted)


def _folder_tables(folder: Path, wanted: Wanted) -> list[Table]:
    """Look for each kind of captions in turn. A dataset's table comes first, since it may have the splits."""
    files = dict(walk(folder))
    complaints: list[ValueError] = []

    def tables(pattern: str, depth: int = CAPTION_FILE_DEPTH) -> list[Table]:
        matches = re.compile(pattern, re.IGNORECASE).fullmatch
        names = [name for name, entry in files.items() if name.count("/") < depth and matches(entry.name)]
        return _tables_among(names, folder, wanted, complaints)

    def sidecars() -> list[Table]:
        sizes = {name: entry.stat().st_size for name, entry in files.items()}
        table = sidecar_table(folder, sizes, lambda name: (folder / name).read_bytes(), wanted)
        return [table] if table and _is_mostly_sidecars(table, len(files)) else []

    found = tables(_TABLES) if wanted.use == Use.DATASET else tables(_METADATA, depth=1)[:1]
    found = found or sidecars() or tables(_TABLES) or tables(_SHARDS) or tables(_OTHER_TABLES)
    if found := found or tables(_TEXT_TABLES):
        return found
    raise next(iter(complaints), ValueError(f"{folder}: no table of captions, and none beside a picture."))


def _is_mostly_sidecars(table: Table, files: int) -> bool:
    """In a folder without images, tell a text file for each image from a README beside the real captions."""
    return "pictures" in table.format or (2 * len(table.records) > files and files > 1)


def _tables_among(
    names: list[str], folder: Path, wanted: Wanted, complaints: list[ValueError]
) -> list[Table]:
    """Open those of the shallowest files that have captions and name their images."""
    tables: dict[str, Table] = {}
    for name in sorted(names, key=lambda name: name.count("/")):
        if tables and name.count("/") > next(iter(tables)).count("/"):
            break
        try:
            table = _file_table(folder / name, wanted)
            columns = Columns(table, wanted)
            if table.records and columns.captions() and not (columns.images() or table.held_images):
                raise MissingColumnError(f"{table.path}: no column named image")
            tables[name] = table
        except (MissingColumnError, NotCaptionsError) as complaint:  # perhaps it is about something else
            complaints.append(complaint)
    if len(tables) > 1 and not all(map(split_in_name, tables)) and not _are_shards(tables):
        listed = ", ".join(list(tables)[:5])
        raise ValueError(f"{folder}: several tables of captions ({listed}). Give the path of one instead.")
    return list(tables.values())


def _are_shards(tables: dict[str, Table]) -> bool:
    """Other programs' Parquet files count if their names differ only in a long number."""
    is_numbered = len({re.sub(r"\d{3,}", "", name) for name in tables}) == 1
    return all(each.is_shard or (is_numbered and each.format == "Parquet") for each in tables.values())
