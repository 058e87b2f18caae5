"""The values of `imagine caption`'s flags. Nothing here imports torch, so `--help` can use them."""

from enum import StrEnum
from pathlib import Path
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
    XMP = "xmp"


METADATA = "metadata.jsonl"
BESIDE_IMAGES = (Format.TXT, Format.XMP)
_SUFFIXES = {
    ".jsonl": Format.JSONL,
    ".csv": Format.CSV,
    ".json": Format.COCO,
    ".html": Format.HTML,
    ".parquet": Format.PARQUET,
}


def path_and_format(
    output: str | None, format: Format | None, inputs: list[Path]
) -> tuple[Path | None, Format | None]:
    """Complete --output and --format from each other. Sidecars have no path, and the terminal has neither."""
    if not output:
        if format == Format.IMAGEFOLDER and len(inputs) == 1 and inputs[0].is_dir():
            return inputs[0] / METADATA, format
        if format and format not in BESIDE_IMAGES:
            raise ValueError(f"--format {format} needs --output FILE.")
        return None, format
    path = Path(output).expanduser()
    if format in BESIDE_IMAGES:
        raise ValueError(f"--format {format} writes a file beside each picture, so it takes no --output.")
    if format := format or (
        Format.IMAGEFOLDER if path.name == METADATA else _SUFFIXES.get(path.suffix.lower())
    ):
        return path, format
    raise ValueError(f"{path}: end the name in {', '.join(_SUFFIXES)}, or give --format.")


class Engine(StrEnum):
    LOCAL = "local"
    RAY = "ray"


class Loading(NamedTuple):
    """The flags that say which model to load, and how."""

    model: str | None
    device: str | None
    dtype: str
    cuda_graph: bool
