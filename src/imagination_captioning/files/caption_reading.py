"""Read captions from COCO files, JSON Lines, tables, plain text and the output of `imagine caption`."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..pictures.images import SUFFIXES
from ..storage.tables import IMAGE_COLUMN, MissingColumnError, column_key, read_table
from ..storage.text_files import read_lines
from .caption_reading_json import Record, json_records, sheet_records
from .caption_writers import FORMAT_VERSION
from .flickr_captions import TOKEN_LINE, read_flickr_captions

_EITHER = ("caption", "captions", "text", "description", "utterance", "comment", "sentence", "sentences")
_MACHINE = ("generated_text", "generated_caption", "prediction", "predicted_caption", "hypothesis")
_HUMAN = ("references", "reference", "ground_truth")
MACHINE_COLUMNS = (*_MACHINE, *_EITHER)
HUMAN_COLUMNS = (*_HUMAN, *_EITHER, *_MACHINE)

_IMAGE_COLUMNS = ("cocoid", "imageid", "img_id", *IMAGE_COLUMN, "image_files", "imagefiles")
_STARTS_AS_JSON = re.compile(r'\s*(\{\s*"|\[\s*[{"\]])')
_IMAGE_AND_TAB = re.compile(rf"[^\t]+(?:{'|'.join(map(re.escape, SUFFIXES))})\t", re.IGNORECASE)


class BlankCaptionsError(ValueError):
    """The caption column exists, but all its cells are blank."""


class Caption(NamedTuple):
    text: str
    names: tuple[str, ...]  # all the file's names for the image, such as its id and its file name


def read_captions(
    path: Path,
    column: str | None = None,
    *,
    usual: Sequence[str] = MACHINE_COLUMNS,
    id_column: str | None = None,
) -> list[Caption]:
    """Read the captions of a file or folder in order, from `column` or else the first `usual` one it has.

    In plain text every line is a caption, even a blank one, since only the line number identifies the image.
    """
    text_keys = [column_key(column)] if column else usual
    id_keys = [column_key(id_column)] if id_column else []
    records = list(_records(path, text_keys, id_keys))
    if not records:
        raise ValueError(f"{path}: no captions in it.")
    present = {key: None for record in records for key in record.cells}
    text_key = next((key for key in text_keys if key in present), None)
    if text_key is None:
        raise MissingColumnError(f"{path}: no column named {text_keys[0]}. Found: {', '.join(present):.200}")
    # "id" is the last resort: if another column names the image, "id" numbers the caption.
    choices = ([key for key in keys if key in present] for keys in (id_keys, _IMAGE_COLUMNS, ["id"]))
    image_keys = next(filter(None, choices), [])
    if id_column and not image_keys:
        raise ValueError(f"{path}: no column named {id_column}. Found: {', '.join(present):.200}")

    captions = []
    for record in records:
        _check_format(record)
        if text_key not in record.cells:
            raise ValueError(f"{record.place}: {text_key} is missing.")
        names = tuple(filter(None, (_image_name(record.cells.get(key)) for key in image_keys)))
        captions += [Caption(text, names) for text in _texts(record.cells[text_key], record.place, text_key)]
    if not any(caption.text for caption in captions):
        raise BlankCaptionsError(f"{path}: every caption is blank.")
    return captions


def _records(path: Path, text_keys: Sequence[str], id_keys: Sequence[str]) -> Iterator[Record]:
    suffix = path.suffix.lower()
    if path.is_dir():
        metadata = [file for name in ("metadata.jsonl", "metadata.csv") if (file := path / name).is_file()]
        return _records(metadata[0], text_keys, id_keys) if metadata else _sidecar_records(path)
    lines = list(read_lines(path))
    if _IMAGE_AND_TAB.match(next((line for line in lines if line.strip()), "")):
        return _pair_records(lines, path)
    if suffix in (".csv", ".tsv"):
        return _table_records(path, text_keys, id_keys)
    text = "".join(lines)
    if suffix in (".html", ".htm"):
        return sheet_records(text, path)
    if text.strip() and (suffix in (".json", ".jsonl", ".ndjson") or _STARTS_AS_JSON.match(text)):
        return json_records(lines, path, {*text_keys, *MACHINE_COLUMNS, *HUMAN_COLUMNS, *_IMAGE_COLUMNS})
    return _text_records(lines, path, text_keys, id_keys)


def _table_records(path: Path, text_keys: Sequence[str], id_keys: Sequence[str]) -> Iterator[Record]:
    # Optional columns help to tell the header from a title above it.
    optional = {key: (key,) for key in (*id_keys, *_IMAGE_COLUMNS, "id")}
    for row in read_table(path, {text_keys[0]: text_keys}, optional):
        cells = row.cells
        if "format_version" in cells:  # our own CSV: remove the apostrophes that `as_text` added
            cells = {key: cell.removeprefix("'") for key, cell in cells.items()}
        yield Record(f"{path}, line {row.line}", cells)


def _text_records(
    lines: list[str], path: Path, text_keys: Sequence[str], id_keys: Sequence[str]
) -> Iterator[Record]:
    """Read one caption per line, unless the first lines show that the file is a table, as Flickr's are."""
    top = [line for line in lines[:50] if not line.isspace()]
    headers = ({column_key(cell.strip('" \n')) for cell in re.split(r"[,;|\t]", line)} for line in top)
    if any(TOKEN_LINE.fullmatch(line) for line in top[:2]):
        for name, caption in read_flickr_captions(path):
            yield Record(str(path), {"image": name, "caption": caption})
    elif any(keys & {*text_keys, *_EITHER} and keys & {*id_keys, *_IMAGE_COLUMNS, "id"} for keys in headers):
        yield from _table_records(path, text_keys, id_keys)
    else:
        yield from (
            Record(f"{path}, line {number}", {"caption": line}) for number, line in enumerate(lines, 1)
        )


def _pair_records(lines: list[str], path: Path) -> Iterator[Record]:
    """Read headerless lines that each have an image's file name, a tab and a caption."""
    for number, line in enumerate(lines, 1):
        name, _, caption = line.partition("\t")
        if "\t" in caption.strip():
            raise ValueError(f"{path}, line {number}: more than two columns. Add a line that names them.")
        if line.strip():
            yield Record(f"{path}, line {number}", {"image": name, "caption": caption})


def _sidecar_records(folder: Path) -> Iterator[Record]:
    """Read each NAME.txt next to a NAME.jpg. In a folder with no images, every text file is a caption."""
    files = sorted(file for file in folder.rglob("*") if not file.name.startswith("."))
    images = {file.with_suffix(""): file for file in files if file.suffix.lower() in SUFFIXES}
    for file in files:
        if file.suffix.lower() == ".txt" and (not images or file.with_suffix("") in images):
            name = images.get(file.with_suffix(""), file.with_suffix("")).relative_to(folder).as_posix()
            yield Record(str(file), {"image": name, "caption": "".join(read_lines(file))})


def _check_format(record: Record) -> None:
    version = str(record.cells.get("format_version") or FORMAT_VERSION)
    if version.removesuffix(".0") not in map(str, range(1, FORMAT_VERSION + 1)):
        raise ValueError(
            f"{record.place}: format_version is {version:.20}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade imagination-captioning."
        )


def _image_name(cell: Any) -> str:
    if isinstance(cell, dict):  # a `datasets` image column
        cell = cell.get("path")
    return _whole_characters(str(cell)).strip() if isinstance(cell, str | int | float) else ""


def _texts(cell: Any, place: str, key: str) -> list[str]:
    """Return the captions in a cell, which has one or a list. Null is read as an empty caption."""
    texts = []
    for text in cell if isinstance(cell, list) else [cell]:
        if isinstance(text, dict):  # Karpathy's splits, pycocoevalcap and pipelines wrap each caption
            text = next((text[name] for name in ("raw", *MACHINE_COLUMNS) if name in text), text)
        if not isinstance(text, str | None):
            raise ValueError(f"{place}: {key} should be text, not {text!r:.40}.")
        # Normalise "é" to one Unicode form, or the n-gram metrics would count its forms as different words.
        texts.append(unicodedata.normalize("NFC", _whole_characters(text or "")).strip())
    return texts


def _whole_characters(text: str) -> str:
    return text.encode(errors="replace").decode()  # JSON allows lone surrogates
