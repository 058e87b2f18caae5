"""Write a review's choices: in a format of `imagine caption`, or as a table of the user's own likenesses."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..files.sidecar_writing import SIDECAR_FORMATS
from ..likenesses.table import MAX_PHRASE_CHARACTERS, Likeness, write_likenesses
from ..reports.contact_sheet import MAX_IMAGES
from ..text.loose_similes import split_loosely
from ..text.noun_phrases import is_plural, without_article
from ..text.similes import takes_a_clause
from .entries import Entry
from .outputs import write_file, write_sidecars
from .review import Review


class Export(NamedTuple):
    label: str
    name: str = ""  # of its file, unless it has one for each image


EXPORTS = {
    "csv": Export("Table (CSV)", "captions.csv"),
    "xmp": Export("Alt text and caption beside each picture (XMP)"),
    "txt": Export("Text file beside each picture"),
    "html": Export("Web page with the pictures", "captions.html"),
    "jsonl": Export("JSON Lines", "captions.jsonl"),
    "parquet": Export("Parquet", "captions.parquet"),
    "coco": Export("COCO results", "captions.json"),
    "imagefolder": Export("Training set (imagefolder)", "metadata.jsonl"),
    "likenesses": Export("My likenesses, from the reviewed similes", "likenesses.tsv"),
}


class Exported(NamedTuple):
    files: list[Path]
    written: int  # the number of images, or of likenesses
    notes: list[str]


def export_review(review: Review, format: str, *, only_reviewed: bool, overwrite: bool) -> Exported:
    """Write into the review's folder. The files name the images from there, so the folder can be moved."""
    entries = review.entries(only_reviewed or format == "likenesses")
    path, notes = review.folder / EXPORTS[format].name, list[str]()
    if format not in SIDECAR_FORMATS and path.exists() and not overwrite:
        raise FileExistsError(f"{path.name} exists. To replace it, tick --overwrite.")
    if format == "likenesses":
        if not (likenesses := list(_likenesses(entry for _, entry in entries))):
            raise ValueError('Choose some similes first, such as "The clouds look like sheep."')
        write_likenesses(path, likenesses)
        return Exported([path], len(likenesses), notes)

    captions = {name: [entry.as_caption()] for name, entry in entries if entry.line or entry.literal}
    if not captions or (format == "html" and len(captions) > MAX_IMAGES):
        raise ValueError(
            f"A page holds {MAX_IMAGES:,} pictures." if captions else "There is nothing to export yet."
        )
    if format not in SIDECAR_FORMATS:
        write_file(path, format, captions.items, review.folder)
        return Exported([path], len(captions), notes)
    sidecars = write_sidecars(format, captions.items, review.folder, overwrite, notes.append)
    if sidecars.kept:
        notes.append(
            f"{sidecars.kept:,} pictures kept the text that they had. To replace it, tick --overwrite."
        )
    return Exported(list(sidecars.paths.values()), len(sidecars.paths), notes)


def _likenesses(entries: Iterable[Entry]) -> Iterator[Likeness]:
    """Yield the similes that compare a named thing to another, as the rows of a bank do."""
    for entry in entries:
        simile = split_loosely(entry.line)
        if not simile or takes_a_clause(simile.keyword) or any(mark in simile.comparison for mark in ";()"):
            continue
        subject = without_article(simile.subject)
        comparison = simile.comparison.removeprefix("of " * simile.keyword.endswith(" me"))
        if subject and max(len(subject), len(comparison)) <= MAX_PHRASE_CHARACTERS:
            plural = {"look like": True, "looks like": False}.get(simile.keyword, is_plural(subject))
            reason = (entry.offer_taken and entry.offer_taken.reason) or ""
            yield Likeness(subject, plural, comparison, reason.removeprefix("Both are ").rstrip("."))
