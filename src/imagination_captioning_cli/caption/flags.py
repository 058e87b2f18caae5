"""The values of `imagine caption`'s flags. Nothing here imports torch, so `--help` can use them."""

from enum import StrEnum
from typing import NamedTuple

SHARDS_ADVICE = "For tar or Parquet shards, give -o FOLDER/ --format parquet."


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    COCO = "coco"
    IMAGEFOLDER = "imagefolder"
    TXT = "txt"
    HTML = "html"
    PARQUET = "parquet"


class Engine(StrEnum):
    LOCAL = "local"
    RAY = "ray"


class Loading(NamedTuple):
    """The flags that say which model to load, and how."""

    model: str | None
    device: str | None
    dtype: str
    cuda_graph: bool
