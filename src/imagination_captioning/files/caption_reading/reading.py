"""Take the captions out of a table, with the names of their images and an account of what was taken."""

import gc
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ...text.markers import drop_markers
from ..split_names import split_in_name
from .account import Account
from .cells import captions_in, image_names, is_id, is_image_file, sample_of
from .columns import Column, Columns, Use, Wanted
from .opening import open_tables
from .own_rows import check_and_unescape, edited_captions, own_fields, style_columns
from .table import HeldImages, NotCaptionsError, Record, Table

_ABSENT = object()
_HELD_OUT = ("validation", "test")
_FEWEST_TOKENS = 4  # in an average list, from which single words are taken for tokens or tags


class BlankCaptionsError(ValueError):
    """The caption column exists, but all its cells are blank."""


class Caption(NamedTuple):
    text: str
    names: tuple[str, ...]  # all the file's names for the image, such as its id and its file name
    place: str = ""  # of its row, such as "line 3"
    split: str = ""  # as the file spells it
    fields: Mapping[str, Any] = {}  # the row's cells under the names of `imagine caption`, for a conversion


class Reading(NamedTuple):
    path: Path
    captions: list[Caption]
    accounts: list[Account]  # one for each file
    held_images: HeldImages | None = None


def read_captions(
    path: Path, column: str | None = None, *, use: Use = Use.SYSTEM, id_column: str | None = None
) -> Reading:
    """Read the captions of a file or folder in order, from `column` or else the usual one for `use`."""
    readings = read_each_file(path, column, use=use, id_column=id_column)
    if len(readings) == 1 and readings[0].path == path:
        return readings[0]
    captions = [
        caption._replace(
            names=_from_the_top(caption.names, each.path, path), place=f"{each.path}, {caption.place}"
        )
        for each in readings
        for caption in each.captions
    ]
    return Reading(path, captions, [account for each in readings for account in each.accounts])


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Records hold no cycles, and looking through millions of them again and again would double the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_garbage_collection()
def read_each_file(
    path: Path, column: str | None = None, *, use: Use = Use.SYSTEM, id_column: str | None = None
) -> list[Reading]:
    """Like `read_captions`, but keep apart the files of a folder, whose image names are relative to each."""
    wanted = Wanted(use, column, id_column)
    tables = open_tables(path, wanted)
    readings = [
        _read(table, wanted, split_in_name(str(table.path.relative_to(path))) if len(tables) > 1 else "")
        for table in tables
    ]
    if not any(reading.captions for reading in readings):
        raise ValueError(
            f"{path}: all its captions are of the validation or test split, and none is for training."
        )
    return readings


def _read(table: Table, wanted: Wanted, file_split: str) -> Reading:
    if not table.records:
        raise ValueError(f"{table.path}: no captions in it.")
    columns = Columns(table, wanted)
    check_and_unescape(table, columns)
    styles = style_columns(columns) if wanted.use == Use.DATASET else []
    chosen, images = columns.captions(), columns.images()
    captions = list(_captions(table, chosen, styles, images, columns.get("split"), file_split))
    _refuse_other_text(captions, table, chosen[0])
    if wanted.use == Use.CONVERSION:
        fields = {record.place: own_fields(record) for record in table.records}
        captions = [caption._replace(fields=fields[caption.place]) for caption in captions]
        styles = style_columns(columns)

    texts, markers = drop_markers([caption.text for caption in captions])
    if markers:
        captions = [caption._replace(text=text) for caption, text in zip(captions, texts, strict=True)]
        table.dropped[f"markers such as {markers.most_common(1)[0][0]}"] += markers.total()
    if not any(texts) and not (styles and wanted.use == Use.CONVERSION):
        raise BlankCaptionsError(f"{table.path}: every caption is blank.")
    if images and wanted.use != Use.DATASET:  # a dataset warns of these among its incomplete rows
        captions = _kept(captions, lambda caption: caption.text or caption.names, table, "blank rows")
    if wanted.use == Use.TRAINING:
        held_out = {split for split in {each.split for each in captions} if split_in_name(split) in _HELD_OUT}
        others = "captions of the validation and test splits"
        captions = _kept(captions, lambda caption: caption.split not in held_out, table, others)

    taken = list(dict.fromkeys([*chosen, *styles]))
    account = Account(
        file=str(table.path),
        format=table.format,
        columns=[column.name for column in taken],
        image_columns=[column.name for column in images],
        captions=len(captions),
        blank_captions=sum(not caption.text for caption in captions),
        dropped=dict(+table.dropped),
        other_columns=[*columns.rivals([*taken, *images]), *table.passed_over],
    )
    return Reading(table.path, captions, [account], table.held_images)


def caption_columns(path: Path) -> tuple[list[str], list[str]]:
    """Return the names of a file's columns that could be captions, and then those of all its columns."""
    columns = Columns(open_tables(path, Wanted())[0], Wanted())
    return columns.rivals([]), columns.names


def _kept(
    captions: list[Caption], keep: Callable[[Caption], object], table: Table, others: str
) -> list[Caption]:
    kept = list(filter(keep, captions))
    table.dropped[others] += len(captions) - len(kept)
    return kept


def _captions(
    table: Table,
    chosen: list[Column],
    styles: list[Column],
    images: list[Column],
    splits: Column | None,
    file_split: str,
) -> Iterator[Caption]:
    for record in table.records:
        names = tuple(dict.fromkeys(name for column in images for name in image_names(column.of(record))))
        texts = _texts(record, chosen, styles, table.path)
        split = (str(splits.of(record) or "").strip() if splits else "") or file_split
        yield from (Caption(text, names, record.place, split) for text in texts)


def _texts(record: Record, chosen: list[Column], styles: list[Column], path: Path) -> list[str]:
    texts: list[str] = []
    for column in chosen:
        try:
            if (cell := column.of(record, _ABSENT)) is _ABSENT and len(chosen) == 1:
                raise ValueError("is missing")
            texts += captions_in(None if cell is _ABSENT else cell)
            texts = edited_captions(record, texts, styles) if styles else texts
        except ValueError as error:
            raise ValueError(f"{path}, {record.place:.80}: {column.name} {error}.") from None
    # An image may have fewer references than there are columns for them.
    return texts if len(chosen) == 1 else list(filter(None, texts)) or [""]


def _refuse_other_text(captions: list[Caption], table: Table, column: Column) -> None:
    if (sample := sample_of(caption.text for caption in captions)) and all(map(is_id, sample)):
        raise NotCaptionsError(table.path, f"a list of file names or numbers, such as {sample[0]!r:.40}")
    is_long = len(captions) >= _FEWEST_TOKENS * len(table.records)
    if is_long and all(" " not in caption.text and caption.text.isascii() for caption in captions):
        raise ValueError(
            f"{table.path}: {column.name} holds lists of single words, which are tokens or tags. "
            "Join each caption's words into one text."
        )


def _from_the_top(names: tuple[str, ...], file: Path, folder: Path) -> tuple[str, ...]:
    """Make a table's image names relative to `folder`, so that train/1.jpg is not test/1.jpg."""
    between = file.parent.relative_to(folder).parts
    return tuple(
        "/".join([*between, name]) if is_image_file(name) and "/" not in name else name for name in names
    )
