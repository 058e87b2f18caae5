"""The Parquet files that `imagine caption` writes, for a shard or for a folder of images."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..storage.atomic import atomic_path
from ..text.similes import Simile
from .caption_writers import FORMAT_VERSION, Captioned

# The pipeline's keys.
CAPTION_FIELDS = pa.schema(
    [
        *((name, pa.string()) for name in ("generated_text", "style", "literal", "imaginative")),
        ("score", pa.float64()),
        ("simile", pa.struct([(part, pa.string()) for part in Simile._fields])),
        ("reason", pa.string()),
    ]
)
_SCHEMA = pa.schema([("key", pa.string()), *CAPTION_FIELDS, ("error", pa.string()), ("model", pa.string())])
_METADATA_KEY = b"imagination_captioning"
_GROUP_ROWS = 4096

Rows = Iterable[dict[str, Any]]


@contextmanager
def rows_writer(path: Path, origin: Mapping[str, object] = {}) -> Iterator[Callable[[Rows], None]]:
    """Yield a function that adds rows to the file. `origin` is stored with the format's version."""
    schema = _SCHEMA.with_metadata({_METADATA_KEY: json.dumps({"format_version": FORMAT_VERSION, **origin})})
    waiting: list[dict[str, Any]] = []

    def flush() -> None:
        writer.write_table(pa.Table.from_pylist(waiting, schema))
        waiting.clear()

    def write(rows: Rows) -> None:
        for row in rows:
            waiting.append(row | {name: _as_utf8(row[name]) for name in ("key", "error") if row.get(name)})
            if len(waiting) == _GROUP_ROWS:
                flush()

    with path.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
        yield write
        if waiting:
            flush()


def write_parquet(path: Path, captioned: Captioned, failures: Mapping[str, str]) -> None:
    """Write the captions of loose images, whose keys are their paths. Each failure has a row too."""
    model = next((dict(captions[0]).get("model") for _, captions in captioned()), None)
    with atomic_path(path) as scratch, rows_writer(scratch) as write:
        write({"key": file, **caption} for file, captions in captioned() for caption in captions)
        write({"key": file, "error": cause, "model": model} for file, cause in failures.items())


def origin_of(schema: pa.Schema) -> dict[str, Any]:
    """Return what `rows_writer` stored in a file, or nothing if another program wrote it."""
    return json.loads((schema.metadata or {}).get(_METADATA_KEY, "{}"))


def _as_utf8(text: str) -> str:
    """Escape the bytes of a file name that are not UTF-8, which Arrow cannot store."""
    return text.encode(errors="backslashreplace").decode()
