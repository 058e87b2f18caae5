"""Read the text columns of a Parquet file, and its images only when they are asked for."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import filetype
import pyarrow.parquet as pq

from ..caption_parquet import origin_of
from .columns import Wanted
from .damage import reading_as
from .limits import check_size
from .nested_records import flatten
from .own_rows import check_version
from .table import Record, Table

# Small, since a few bytes on disk can stand for a long text in every row.
_TEXT_ROWS, _IMAGE_ROWS = 256, 16


def parquet_table(path: Path, wanted: Wanted) -> Table:
    with reading_as("a Parquet file", path), pq.ParquetFile(path) as file:
        check_size(path, rows=file.metadata.num_rows)
        leaves = dict(enumerate(file.schema))
        # Images and embeddings are most of such a file, and are left on disk.
        kept = {at: leaf.path for at, leaf in leaves.items() if _is_text(leaf) or _is_one_number(leaf)}
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        check_size(
            path, size=sum(group.column(at).total_uncompressed_size for group in groups for at in kept)
        )
        batches, size = [], 0
        for batch in file.iter_batches(_TEXT_ROWS, columns=list(kept.values())):
            check_size(path, size=(size := size + batch.nbytes))
            batches.append(batch)
        rows = (row for batch in batches for row in batch.to_pylist())
        table = Table(path, "Parquet", [Record(f"row {number}", row) for number, row in enumerate(rows, 1)])
        origin = origin_of(file.schema_arrow)
        binary = [leaf.path for leaf in leaves.values() if _is_one_blob(leaf)]
    if origin:
        _as_our_own(table, origin)
    flatten(table, wanted)
    table.held_images = partial(_images, path, binary) if binary else None
    return table


def _as_our_own(table: Table, origin: dict[str, Any]) -> None:
    """In what `imagine caption` wrote, an image that could not be read has a row but no caption."""
    check_version(origin.get("format_version"), str(table.path))
    captioned = [record for record in table.records if record.cells.get("error") is None]
    table.dropped["unreadable pictures"] += len(table.records) - len(captioned)
    table.records, table.is_shard = captioned, "shard" in origin


def _images(path: Path, columns: list[str]) -> Iterator[tuple[str, bytes]]:
    """Yield the first image of each row. `datasets` keeps it under "bytes", in a struct with its path."""
    with reading_as("a Parquet file", path), pq.ParquetFile(path) as file:
        rows = (row for batch in file.iter_batches(_IMAGE_ROWS, columns=columns) for row in batch.to_pylist())
        for number, row in enumerate(rows, 1):
            blobs = (cell.get("bytes") if isinstance(cell, dict) else cell for cell in row.values())
            if image := next((blob for blob in blobs if blob and filetype.is_image(blob)), None):
                yield f"row {number}", image


def _is_text(leaf: pq.ColumnSchema) -> bool:
    return leaf.logical_type.type in ("STRING", "JSON", "ENUM")


def _is_one_number(leaf: pq.ColumnSchema) -> bool:
    is_number = leaf.physical_type in ("INT32", "INT64", "DOUBLE") and leaf.logical_type.type in (
        "NONE",
        "INT",
    )
    return is_number and not leaf.max_repetition_level


def _is_one_blob(leaf: pq.ColumnSchema) -> bool:
    return leaf.physical_type == "BYTE_ARRAY" and not _is_text(leaf) and not leaf.max_repetition_level
