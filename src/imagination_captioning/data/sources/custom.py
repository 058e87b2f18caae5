"""A user's folder of images with a table of captions. The built-in sample is read in the same way."""

import posixpath
import re
import unicodedata
import warnings
from functools import partial
from pathlib import Path

from ...files.folder import Folder
from ...presets import ASSETS
from ...storage.tables import IMAGE_COLUMN, MissingColumnError, Row, read_table
from ...terms import OPEN
from ..records import CaptionedImage
from ..splits import SPLITS_FILE, split_in, split_named
from .source import Source

_COLUMNS = {
    "picture": IMAGE_COLUMN,
    "caption": ("caption", "captions", "text", "description", "generated_text", "utterance", "comment"),
}


def _read(source: str, folder: Folder, files: list[Path]) -> list[CaptionedImage]:
    images: dict[str, CaptionedImage] = {}
    for table, table_split in _choose_tables(folder, files).items():
        table_folder = posixpath.dirname(folder.relative(table))
        incomplete = []
        for row in read_table(table, _COLUMNS):
            captions = _captions_in(row)
            if not row.text("picture") or not any(captions):
                incomplete.append(row.line)
                continue
            name, path = _locate(row, folder, table_folder)
            image = images.setdefault(name, CaptionedImage(source, name, path))
            split = split_in(row) or table_split or image.split
            if image.split not in ("", split):
                raise row.error(f"{name} is already in the {image.split} split")
            image.split = split
            for caption in captions:
                image.add(caption)
        if incomplete and images:
            warnings.warn(
                f"{table}: skipped {len(incomplete)} row(s) without a picture or a caption, "
                f"the first on line {incomplete[0]}.",
                stacklevel=1,
            )
    return list(images.values())


def _choose_tables(folder: Folder, files: list[Path]) -> dict[Path, str]:
    """Choose the caption tables to read, and return each one's split ("" if there is only one table).

    Several tables are accepted if each is named after a split: train.csv and test.csv, or train/ and test/.
    """
    tables: list[Path] = []
    complaints = []
    for file in files:
        if tables and len(file.parts) > len(tables[0].parts):
            break
        try:
            next(read_table(file, _COLUMNS), None)
            tables.append(file)
        except MissingColumnError as complaint:  # perhaps a table about something else
            complaints.append(complaint)
    if not tables:
        raise complaints[0]
    splits = {table: _split_in_name(folder.relative(table)) for table in tables}
    if len(tables) > 1 and not all(splits.values()):
        names = ", ".join(folder.relative(table) for table in tables[:5])
        raise ValueError(
            f"{folder.root}: several tables of captions ({names}). Give the path of one instead."
        )
    return splits if len(tables) > 1 else {tables[0]: ""}


def _split_in_name(table: str) -> str:
    return next(filter(None, map(split_named, re.findall("[A-Za-z]+", table))), "")


def _captions_in(row: Row) -> list[str]:
    """Return the row's captions. A JSON Lines row may have all of an image's captions in one list."""
    cell = row.cells["caption"]
    texts = cell if isinstance(cell, list) else [row.text("caption")]
    if not all(isinstance(text, str) for text in texts):
        raise row.error("the list of captions should hold only text")
    return [text.encode(errors="replace").decode() for text in texts]  # JSON allows lone surrogates


def _locate(row: Row, folder: Folder, table_folder: str) -> tuple[str, str | None]:
    """Return the id and the path of the row's image. Every way of naming one file gets the same id."""
    name = row.text("picture").replace("\\", "/")
    found = folder.find_images(posixpath.normpath(posixpath.join(table_folder, name)))
    found = found or folder.find_images(name)
    names = [folder.relative(path) for path in found[:2]]
    if len(names) > 1:
        raise row.error(f"{name} could be {names[0]} or {names[1]}; write its path")
    return unicodedata.normalize("NFC", names[0] if found else name), found[0] if found else None


CUSTOM = Source(
    name="custom",
    description="Your own pictures and captions.",
    expects="a CSV, TSV or JSONL file with the columns image and caption, in the folder of the pictures",
    caption_files=rf"(?!{SPLITS_FILE}|~\$).*\.(csv|tsv|jsonl|ndjson)|captions\.txt",
    read=partial(_read, "custom"),
    terms=OPEN,  # we add no restriction, and the card reminds the user of their own
)

SAMPLE = CUSTOM._replace(
    name="sample",
    description="Ten public-domain and CC0 pictures with model-labelled captions, to try things out.",
    read=partial(_read, "sample"),
    built_in=ASSETS / "samples",
)
