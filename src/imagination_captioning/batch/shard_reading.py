"""Stream the keys and the images of a tar or a Parquet shard, without holding more than a few in memory."""

import posixpath
from collections.abc import Iterable, Iterator
from typing import IO, Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ..files.sidecar_names import split_suffix
from ..files.tars import visible_files
from ..pictures.images import SUFFIXES
from ..pictures.sources import MAX_DOWNLOAD_BYTES
from ..storage.delimited import column_key
from ..storage.tables import IMAGE_COLUMN
from .shard_listing import Shard

_KEY_COLUMNS = ("key", "id", "uid", "image_id", "file_name", "filename")
_IMAGE_COLUMNS = ("image", "jpg", "jpeg", "png", "webp", "img", "bytes", "image_bytes")
_ROWS_AT_ONCE, _BUFFER_BYTES = 16, 2**20


class ShardColumns(NamedTuple):
    """The columns that the user chose in Parquet shards. None stands for the usual one."""

    image: str | None = None
    key: str | None = None


def samples(shard: Shard, file: IO[bytes], columns: ShardColumns) -> Iterator[tuple[str, Any]]:
    return _parquet_samples(shard, file, columns) if shard.is_parquet else _tar_samples(file)


def _tar_samples(file: IO[bytes]) -> Iterator[tuple[str, bytes]]:
    """As in WebDataset, a key is the name without its extension. A second image of that key keeps its own."""
    previous = None
    for name, size, read in visible_files(file, may_seek=False):
        stem, suffix = split_suffix(name)
        if suffix in SUFFIXES:
            yield name if stem == previous else stem, read() if size <= MAX_DOWNLOAD_BYTES else b""
            previous = stem


def _parquet_samples(shard: Shard, file: IO[bytes], columns: ShardColumns) -> Iterator[tuple[str, Any]]:
    # Without these two options, a whole row group is read at once, and that may be the whole shard.
    parquet = pq.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False)
    schema = parquet.schema_arrow
    image = _named(schema, columns.image) if columns.image else _image_column(schema)
    key = _named(schema, columns.key) if columns.key else _first_of(_KEY_COLUMNS, schema.names)
    batches = parquet.iter_batches(_ROWS_AT_ONCE, columns=list({image, key or image}), use_threads=False)
    for number, row in enumerate(row for batch in batches for row in batch.to_pylist()):
        has_key = key is not None and row[key] is not None
        yield str(row[key]) if has_key else f"{shard.name}/{number}", _beside(shard, row[image])


def _image_column(schema: pa.Schema) -> str:
    """Prefer a column of encoded images to one of paths. A column called url counts only if it is named."""
    encoded = [field.name for field in schema if _holds_bytes(field.type)]
    texts = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
    only = encoded[0] if len(encoded) == 1 else None
    if (
        chosen := _first_of(_IMAGE_COLUMNS, encoded)
        or only
        or (not encoded and _first_of(IMAGE_COLUMN[:-1], texts))
    ):
        return chosen
    raise ValueError(
        f"which column has the images? Give --image-column one of: {', '.join(schema.names):.200}"
    )


def _holds_bytes(kind: pa.DataType) -> bool:
    is_of_datasets = pa.types.is_struct(kind) and "bytes" in kind.names
    return is_of_datasets or kind in (pa.binary(), pa.large_binary(), pa.binary_view())


def _named(schema: pa.Schema, name: str) -> str:
    if found := name if name in schema.names else _first_of([column_key(name)], schema.names):
        return found
    raise ValueError(f"no column named {name}. Found: {', '.join(schema.names):.200}")


def _first_of(usual: Iterable[str], names: list[str]) -> str | None:
    by_key = {column_key(name): name for name in names}
    return next((by_key[key] for key in usual if key in by_key), None)


def _beside(shard: Shard, image: Any) -> Any:
    """Take a relative path as starting from the shard's folder."""
    if isinstance(image, dict) and not image.get("bytes"):
        image = image.get("path")
    if isinstance(image, str) and "://" not in image and split_suffix(image)[1] in SUFFIXES:
        return posixpath.join(posixpath.dirname(shard.url), image)
    return image
