"""The record that every source is read into, and the row that it becomes."""

import unicodedata
from dataclasses import dataclass, field
from typing import NamedTuple

from ..text.similes import split_simile


@dataclass(slots=True)
class CaptionedImage:
    """An image with all its captions. Splits are made of these, so no image can straddle two."""

    source: str
    id: str  # as the source's makers name it
    path: str | None  # absolute; None when the file is not there
    split: str = ""  # until a list or a rule gives it one
    captions: list[str] = field(default_factory=list)
    discarded: int = 0  # captions that the source's filters removed; the paper's ratios count them

    def add(self, caption: str) -> None:
        text = " ".join(unicodedata.normalize("NFC", caption).split())
        if text:
            self.captions.append(text)

    def rows(self, kind: str) -> list["Caption"]:
        """The captions that are "imaginative" or "literal", or "all" of them."""
        rows = [
            Caption(self.path, self.id, self.source, text, *_simile_parts(text)) for text in self.captions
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
        """False where "it" only stands in for one."""
        return self.caption.startswith(self.subject)


def _simile_parts(caption: str) -> tuple[str, str, str]:
    """The paper's cut: the keyword opens the predicate, and a missing subject is "it"."""
    simile = split_simile(caption)
    if simile is None:
        return "", "", ""
    subject, keyword, _ = simile
    predicate = caption[len(subject) :].lstrip()
    if any(map(str.isalnum, subject)):
        return subject, keyword, predicate
    return "it", keyword, keyword + predicate[len(keyword) :]
