"""The size of the largest captions file. COCO's training captions have 92 MB, and 591,753 rows."""

import os
from pathlib import Path

MAX_BYTES = 256 * 2**20  # of text, so the images in a tar or a Parquet file do not count
MAX_ROWS = 5_000_000
NO_LIMIT = "IMAGINE_NO_SIZE_LIMIT"  # an environment variable, so that a larger file can still be opened


class LimitError(ValueError):
    """The file is larger than a captions file may be."""


def check_size(path: Path, *, size: int = 0, rows: int = 0) -> None:
    if (size > MAX_BYTES or rows > MAX_ROWS) and not os.environ.get(NO_LIMIT):
        limit = f"{MAX_BYTES >> 20} MB of text" if size > MAX_BYTES else f"{MAX_ROWS:,} rows"
        raise LimitError(f"{path}: over the limit of {limit} for captions. Split it, or set {NO_LIMIT}=1.")
