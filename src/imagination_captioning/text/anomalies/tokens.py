"""The tokens that the anomaly rules read (words and punctuation), and how a repair deletes some of them."""

import re

from ..lexicon import FUNCTION_WORDS, PREPOSITIONS
from ..words import WORD, word_set

Span = tuple[int, int]  # the token indices [start, end) that a repair would delete

LONGEST_PHRASE = 24  # in tokens; this bound keeps every search linear in the caption's length
SENTENCE_ENDS = word_set(". ! ? ;")
COLOURS = word_set("black white red green blue yellow brown orange pink purple gray grey silver gold tan")
ADJECTIVES = COLOURS | word_set("large small big huge tiny giant tall young old wooden beautiful")

_TOKEN = re.compile(rf"{WORD.pattern}|\S")


def tokenize(caption: str) -> list[str]:
    """Return the words and punctuation marks of `caption`, in lower case."""
    return [token.lower() for token in _TOKEN.findall(caption.replace("\u2019", "'"))]


def is_content(token: str) -> bool:
    """Whether `token` is a content word, rather than a function word or punctuation."""
    return token not in FUNCTION_WORDS and token[0].isalnum()


def is_link(tokens: list[str], index: int) -> bool:
    """Whether the token at `index` is a preposition, or the noun inside one such as "on top of"."""
    inside = tokens[index] in ("top", "front") and tokens[index - 1] in ("on", "in")
    return inside or tokens[index] in PREPOSITIONS


def drop_spans(caption: str, spans: list[Span]) -> str:
    """Delete the tokens in the sorted `spans` from `caption`, keeping the spelling and spacing of the rest.

    A span that overlaps an earlier one is skipped.
    """
    if not spans:
        return caption
    ends = [0, *(token.end() for token in _TOKEN.finditer(caption))]
    pieces, resume = [], 0
    for start, end in spans:
        if start >= resume:
            pieces.append(caption[ends[resume] : ends[start]])
            resume = end
    return "".join([*pieces, caption[ends[resume] :]]).strip()
