"""Export datasets as Parquet files and a card, which `load_dataset` and the Hub read without this package."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
from datasets.table import embed_table_storage
from huggingface_hub import DatasetCard

from ..storage.atomic import atomic_path, check_writable
from ..storage.text_files import read_lines
from ..version import __version__

FORMAT_VERSION = 1
MARK = "imagination_captioning"  # our key in the card's front matter
SHARD_NAME = re.compile(r"(train|validation|test)-\d{5}-[0-9a-f]{12}\.parquet")

_SHARD_BYTES = 500 * 2**20
_BATCH_ROWS = 100  # the Hub's viewer needs small row groups when they contain images


def check_destination(folder: Path, *, overwrite: bool) -> None:
    """Raise if exporting to `folder` would overwrite other work. `overwrite` allows an earlier export."""
    if folder.is_file():
        raise NotADirectoryError(f"{folder}: this is a file, and the output is a folder.")
    card = folder / "README.md"
    if card.exists() and f"{MARK}:\n" not in read_lines(card):
        raise FileExistsError(
            f"{card}: not from an earlier build, so it is left alone. Choose another folder."
        )
    if card.exists() and not overwrite:
        raise FileExistsError(f"{folder}: it holds an earlier build. Add --overwrite to replace that.")
    check_writable(card)


def make_card(configs: Mapping[str, datasets.DatasetDict], template: Path | None) -> DatasetCard:
    """Return the card in `template`, or else a short card with each config's description and terms."""
    if template:
        return DatasetCard("".join(read_lines(template)))
    lines = [
        f"- `{name}`: {next(iter(splits.values())).info.description}" for name, splits in configs.items()
    ]
    return DatasetCard(
        "\n".join(["---", "language: en", "---", "# Imagination-driven captions", "", *lines, ""])
    )


def export(
    configs: Mapping[str, datasets.DatasetDict], folder: Path, card: DatasetCard, settings: Mapping[str, Any]
) -> None:
    """Write each config, images included. The first config is the default.

    The card lists the files and is written last, so an interrupted run leaves an earlier export intact.
    """
    entries: list[dict[str, Any]] = []
    written: list[Path] = []
    for config, splits in configs.items():
        (folder / config).mkdir(parents=True, exist_ok=True)
        files = {split: list(_write_split(rows, folder / config, split)) for split, rows in splits.items()}
        listing = [
            {"split": str(split), "path": [f"{config}/{file.name}" for file in shards]}
            for split, shards in files.items()
        ]
        entries.append({"config_name": config, "data_files": listing})
        written += chain.from_iterable(files.values())
    entries[0]["default"] = True

    card.data["configs"] = entries
    card.data[MARK] = {"format_version": FORMAT_VERSION, "version": __version__, **settings}
    with atomic_path(folder / "README.md") as scratch:
        scratch.write_text(str(card), encoding="utf-8", newline="\n")
    for file in folder.glob("*/*.parquet"):
        if SHARD_NAME.fullmatch(file.name) and file not in written:
            file.unlink()


def _write_split(rows: datasets.Dataset, folder: Path, split: str) -> Iterator[Path]:
    rows = rows.cast_column("image", datasets.Image()).with_format("arrow")
    batches: Iterator[pa.Table] = map(embed_table_storage, rows.iter(_BATCH_ROWS))
    for number, first in enumerate(batches):
        shard = folder / f".{split}.parquet"
        with atomic_path(shard) as scratch, pq.ParquetWriter(scratch, rows.features.arrow_schema) as writer:
            for batch in chain([first], batches):
                writer.write_table(batch)
                if scratch.stat().st_size > _SHARD_BYTES:
                    break
        # `datasets` caches a folder by the file names in its card, so new content needs a new name.
        with shard.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()[:12]
        yield shard.replace(folder / f"{split}-{number:05}-{digest}.parquet")
