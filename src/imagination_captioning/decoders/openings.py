"""The opening of a simile, such as "The cat's fur looks like", for a bank of likenesses to finish."""

from ..decoding.search import Beam
from ..text.similes import find_keyword, takes_a_clause
from ..text.words import WORD


class OpeningBeam(Beam):
    """A beam that stops at its keyword, which saves the steps of a comparison that would go unused."""

    @property
    def is_done(self) -> bool:
        return self.draft.done or find_keyword(self.draft.text) is not None


def opening_of(text: str) -> str | None:
    """Return `text` up to where a thing may follow, or None if its keyword wants something else."""
    start, end = find_keyword(text) or (0, 0)
    keyword = text[start:end].lower()
    if not WORD.search(text[:start]) or takes_a_clause(keyword) or keyword.endswith("likely"):
        return None
    return text[:end] + " of" * keyword.endswith(" me")


def before_keyword(opening: str) -> str:
    start, _ = find_keyword(opening) or (0, 0)
    return opening[:start]
