"""The files that `imagine caption` writes. docs/caption.md describes each format."""

import csv
import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO, TypeAlias, cast

from ..selector import Caption
from ..storage.atomic import atomic_path
from ..text.similes import Simile

FORMAT_VERSION = 1

# Returns each image with its captions, best first. It is a callable so that a writer can iterate twice
# without keeping everything in memory.
Captioned: TypeAlias = Callable[[], Iterable[tuple[str, list[Caption]]]]

_CSV_COLUMNS = (
    "file",
    "generated_text",
    "style",
    "literal",
    "imaginative",
    "score",
    *Simile._fields,
    "format_version",
    # Last, so that the first release's columns keep their places.
    "reason",
    "rank",
    "model",
)
_COCO_NAME = re.compile(r"(?:COCO_[a-z]+\d{4}_)?(\d{1,18})", re.ASCII | re.IGNORECASE)
_VIZWIZ_NAME = re.compile(r"VizWiz_(train|val|test|v2)_(\d{8}|\d{12})", re.ASCII)
# VizWiz-Captions' ids run on from one split to the next, while its 8-digit names start again at 0.
_FIRST_VIZWIZ_IDS = {"train": 0, "val": 23_431, "test": 31_181}


@contextmanager
def open_output(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    # A file name need not be valid UTF-8. Its invalid bytes become escapes, which JSON can read back.
    with (
        atomic_path(path) as scratch,
        scratch.open("w", encoding=encoding, errors="backslashreplace", newline="") as file,
    ):
        yield file


def caption_rows(captioned: Captioned) -> Iterator[dict[str, Any]]:
    for file, captions in captioned():
        yield from (row | {"format_version": FORMAT_VERSION} for row in ranked_rows(file, captions))


def ranked_rows(file: str, captions: list[Caption]) -> Iterator[dict[str, Any]]:
    return ({"file": file, **caption, "rank": rank} for rank, caption in enumerate(captions, 1))


def with_model(caption: Caption, model: str | None) -> Caption:
    """Add the key `model`, which the files have and the pipeline's results do not."""
    return cast(Caption, {**caption, "model": model})


def write_jsonl(path: Path, captioned: Captioned) -> None:
    _write_lines(path, caption_rows(captioned))


def write_csv(path: Path, captioned: Captioned) -> None:
    with open_output(path, "utf-8-sig") as file:  # without the BOM, Excel garbles non-ASCII names
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)  # so that a ";" in a name cannot split a cell
        writer.writerow(_CSV_COLUMNS)
        for row in caption_rows(captioned):
            cells = row | (row["simile"] or {})
            writer.writerow(as_text(cells.get(column)) for column in _CSV_COLUMNS)


def write_coco_results(path: Path, captioned: Captioned) -> None:
    uses = Counter(coco_number(file) for file, _ in captioned())
    with open_output(path) as output:
        output.write("[")
        for index, (file, (best, *_)) in enumerate(captioned()):
            number = coco_number(file)
            image_id = file if number is None or uses[number] > 1 else number
            result = {"image_id": image_id, "caption": best["generated_text"]}
            output.write(("," if index else "") + "\n" + json.dumps(result))
        output.write("\n]\n")


def write_imagefolder(path: Path, captioned: Captioned) -> None:
    rows = (
        {"file_name": name_in_imagefolder(file, path), "text": best["generated_text"]}
        | {key: best.get(key) for key in ("style", "literal", "imaginative", "score", "reason", "model")}
        for file, (best, *_) in captioned()
    )
    _write_lines(path, rows)


def name_in_imagefolder(image: str, metadata: Path) -> str:
    try:
        return normal_path(image).relative_to(normal_path(metadata.parent)).as_posix()
    except ValueError:
        raise ValueError(
            f"{metadata}: an imagefolder's metadata must lie above its pictures, and {image} is outside."
        ) from None


def normal_path(path: str | Path) -> Path:
    """Return an absolute path without "..", in which symlinks stay as the user named them."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _write_lines(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    with open_output(path) as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def as_text(cell: object) -> object:
    """Prefix an apostrophe to a cell that a spreadsheet would run as a formula.

    A cell that already starts with an apostrophe gets one too, so that a reader can always remove the first.
    """
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r'")) else cell


def coco_number(file: str) -> int | None:
    """Return the id that COCO's or VizWiz's annotations give an image of this name."""
    stem = Path(file).stem
    if vizwiz := _VIZWIZ_NAME.fullmatch(stem):
        split, digits = vizwiz.groups()
        return int(digits) + (_FIRST_VIZWIZ_IDS.get(split, 0) if len(digits) == 8 else 0)
    coco = _COCO_NAME.fullmatch(stem)
    return int(coco[1]) if coco else None
