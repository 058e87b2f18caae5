"""The definition of a simile: a caption that contains one of 34 keywords, followed by at least one word."""

from typing import NamedTuple

from .words import WORD

# Table 1 of Tran and Okatani (ACCV 2022).
KEYWORDS = (
    "looks like", "look like", "look as", "looks as", "looks likely", "look likely", "is likely",
    "are likely", "is like", "are like", "looks almost like", "look almost like", "shaped like",
    "shapes like", "shape like", "is almost as", "are almost as", "seems to be", "seem to be",
    "seems like", "thinks of", "think of", "as if", "as though", "seems as", "seem as", "seem like",
    "calm like", "feels like", "feel like", "resemble", "resembling", "reminds me", "remind me",
)  # fmt: skip

_KEYWORD_SET = frozenset(KEYWORDS)
_FIRST_WORDS = frozenset(keyword.split()[0] for keyword in KEYWORDS)
_LONGEST_KEYWORD = max(len(keyword.split()) for keyword in KEYWORDS)


class Simile(NamedTuple):
    """A caption in three parts: "The cupcakes" / "look like" / "sheep"."""

    subject: str
    keyword: str
    comparison: str


def find_keyword(caption: str) -> tuple[int, int] | None:
    """Return the character span of the first keyword, or None.

    A keyword matches whole words in any letter case, separated only by white space.
    """
    words = list(WORD.finditer(caption))
    for index, first in enumerate(words):
        if first.group().lower() not in _FIRST_WORDS:
            continue
        for last in words[index : index + _LONGEST_KEYWORD]:
            if " ".join(caption[first.start() : last.end()].lower().split()) in _KEYWORD_SET:
                return first.start(), last.end()
    return None


def split_simile(caption: str) -> Simile | None:
    """Split `caption` at its first keyword, or return None for a literal caption.

    The keyword is lower-cased. The subject may be empty, and the comparison loses its final punctuation.
    """
    span = find_keyword(caption)
    if span is None:
        return None
    start, end = span
    if not WORD.search(caption, end):
        return None
    keyword = " ".join(caption[start:end].lower().split())
    return Simile(caption[:start].strip(), keyword, caption[end:].strip().rstrip(".!? "))


def takes_a_clause(keyword: str) -> bool:
    """Whether `keyword` contains "as", like "as if", and so usually compares to an action, not a thing."""
    return "as" in keyword.lower().split()


def is_imaginative(caption: str) -> bool:
    return split_simile(caption) is not None
