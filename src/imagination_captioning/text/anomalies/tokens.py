"""The tokens that the anomaly rules read, and how a repair cuts some out."""

import re

from ..lexicon import FUNCTION_WORDS, PREPOSITIONS
from ..words import WORD, word_set

Span = tuple[int, int]  # the tokens that a repair would drop: from the first up to, not including, the second

LONGEST_PHRASE = 24  # in tokens; the bound keeps every search linear
SENTENCE_ENDS = word_set(". ! ? ;")
COLOURS = word_set("black white red green blue yellow brown orange pink purple gray grey silver gold tan")
ADJECTIVES = COLOURS | word_set("large small big huge tiny giant tall young old wooden beautiful")

_TOKEN = re.compile(rf"{WORD.pattern}|\S")


def tokenize(caption: str) -> list[str]:
    """The words and marks of `caption`, in lower case."""
    return [token.lower() for token in _TOKEN.findall(caption.replace("\u2019", "'"))]


def is_content(token: str) -> bool:
    return token not in FUNCTION_WORDS and token[0].isalnum()


def is_link(tokens: list[str], place: int) -> bool:
    """Whether the token is a preposition, or the noun inside one such as "on top of"."""
    inside = tokens[place] in ("top", "front") and tokens[place - 1] in ("on", "in")
    return inside or tokens[place] in PREPOSITIONS


def drop_spans(caption: str, spans: list[Span]) -> str:
    """`caption` without the tokens in the sorted `spans`. The rest keeps its spelling and spacing."""
    if not spans:
        return caption
    ends = [0, *(token.end() for token in _TOKEN.finditer(caption))]
    pieces, resume = [], 0
    for start, end in spans:
        if start >= resume:
            pieces.append(caption[ends[resume] : ends[start]])
            resume = end
    return "".join([*pieces, caption[ends[resume] :]]).strip()
