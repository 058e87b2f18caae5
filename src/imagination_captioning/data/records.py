"""The record that every source is read into, and the dataset row that is built from it."""

import unicodedata
from dataclasses import dataclass, field
from typing import NamedTuple

from ..text.similes import Simile, split_simile


@dataclass(slots=True)
class CaptionedImage:
    """An image with all its captions. A split is assigned per image, so no image is in two splits."""

    source: str
    id: str  # the image's id in the source dataset
    path: str | None  # absolute; None if the file is missing
    split: str = ""  # empty until a split list or a rule assigns one
    captions: list[str] = field(default_factory=list)
    discarded: int = 0  # captions that the source's filters removed; the paper's ratios count them

    def add(self, caption: str) -> None:
        text = " ".join(unicodedata.normalize("NFC", caption).split())
        if text:
            self.captions.append(text)

    def rows(self, kind: str) -> list["Caption"]:
        """Return a row for each caption of this `kind`: "imaginative", "literal" or "all"."""
        rows = [
            Caption(self.path, self.id, self.source, text, *subject_and_predicate(text, split_simile(text)))
            for text in self.captions
        ]
        return [row for row in rows if kind in ("all", "imaginative" if row.keyword else "literal")]


class Caption(NamedTuple):
    """A row of IdC-I. The last three fields are empty for a literal caption."""

    image: str | None
    image_id: str
    source: str
    caption: str
    subject: str
    keyword: str
    predicate: str

    @property
    def has_subject(self) -> bool:
        """False if the simile has no subject of its own, so that `subject` is the placeholder "it"."""
        return self.caption.startswith(self.subject)


def subject_and_predicate(caption: str, simile: Simile | None) -> tuple[str, str, str]:
    """Split a simile into subject, keyword and predicate. A literal caption returns three empty strings.

    As in the paper, the predicate starts with the keyword, and a missing subject becomes "it".
    """
    if simile is None:
        return "", "", ""
    subject, keyword, _ = simile
    predicate = caption[len(subject) :].lstrip()
    if any(map(str.isalnum, subject)):
        return subject, keyword, predicate
    return "it", keyword, keyword + predicate[len(keyword) :]
