"""A table of likenesses, the bank's own or a user's. docs/likenesses.md describes its columns."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ..storage.atomic import atomic_path
from ..storage.tables import Row, read_table
from ..text.noun_phrases import is_plural, without_article
from ..text.similes import find_keyword
from ..text.words import WORD

MAX_TABLE_BYTES = 50 * 2**20  # ten times the bank's own
MAX_PHRASE_CHARACTERS = 200

_REQUIRED = {
    "subject": ("subject", "subjects"),
    "comparisons": ("comparisons", "comparison", "looks_like"),
}
_OPTIONAL = {
    "plural": ("plural", "is_plural"),
    "quality": ("quality", "shared_quality", "qualities", "reason"),
}
_BOOLEANS = dict.fromkeys(("yes", "y", "true", "1"), True) | dict.fromkeys(("no", "n", "false", "0"), False)
_SEPARATOR = re.compile(r";(?![^()]{0,200}\))")  # a semicolon that is not in brackets
_WITH_QUALITY = re.compile(r"(.*)\(([^()]*)\)")


class Likeness(NamedTuple):
    """One thing that a subject looks like."""

    subject: str  # "poodle's curly coat"
    plural: bool
    comparison: str  # "lamb's wool"
    quality: str = ""  # "soft and curled"
    source: str = ""  # the id of the image that it was written for, if any

    @property
    def simile(self) -> str:
        return f"The {self.subject} {'look' if self.plural else 'looks'} like {self.comparison}."

    @property
    def reason(self) -> str | None:
        return f"Both are {self.quality}." if self.quality else None


def read_likenesses(path: Path) -> list[Likeness]:
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise ValueError(f"{path}: a table of likenesses may have at most {MAX_TABLE_BYTES >> 20} MB.")
    likenesses = [each for row in read_table(path, _REQUIRED, _OPTIONAL) for each in _likenesses_in(row)]
    if not likenesses:
        raise ValueError(f"{path}: the table has no likenesses below its header.")
    return likenesses


def write_likenesses(path: Path, likenesses: Iterable[Likeness]) -> None:
    """Write a TSV file, in which neighbouring likenesses of one subject share a row."""
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(["subject", "plural", "comparisons", "source"])
        for (subject, plural, source), own in groupby(likenesses, lambda x: (x.subject, x.plural, x.source)):
            cell = "; ".join(f"{each.comparison} ({each.quality})".removesuffix(" ()") for each in own)
            writer.writerow([subject, "yes" if plural else "no", cell, source])


def _likenesses_in(row: Row) -> Iterator[Likeness]:
    subject = without_article(_phrase(row, "subject", row.text("subject")))
    if find_keyword(subject):
        raise row.error(f"the subject {subject!r} is already a simile. Name only the thing")
    stated = "" if row.cells.get("plural") is None else str(row.cells["plural"]).strip().lower()
    if stated and stated not in _BOOLEANS:
        raise row.error(f"plural should be yes or no, not {stated!r:.40}")
    plural = _BOOLEANS[stated] if stated else is_plural(subject)

    for part in _SEPARATOR.split(row.text("comparisons").strip("; ")):
        bracketed = _WITH_QUALITY.fullmatch(part.strip(". "))
        comparison, quality = bracketed.groups() if bracketed else (part, row.text("quality"))
        quality = re.sub("(?i)^both are ", "", " ".join(quality.split())).rstrip(".")
        comparison = re.sub(
            r"^(An?|The)\b(?= )", lambda x: x[0].lower(), _phrase(row, "comparison", comparison)
        )
        yield Likeness(subject, plural, comparison, quality, row.text("source"))


def _phrase(row: Row, column: str, text: str) -> str:
    if not WORD.search(text):
        raise row.error(f"the {column} is empty")
    if len(text) > MAX_PHRASE_CHARACTERS:
        raise row.error(f"a {column} may have at most {MAX_PHRASE_CHARACTERS} characters")
    return " ".join(text.split()).rstrip(".")
