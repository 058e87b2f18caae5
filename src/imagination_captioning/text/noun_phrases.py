"""The little grammar that is needed to put a noun phrase into a simile."""

import re
from itertools import pairwise

from .lexicon import ARTICLES, CONJUNCTIONS, FUNCTION_WORDS, IRREGULAR_PLURALS, PREPOSITIONS
from .words import singular, split_words

_ARTICLE = re.compile(rf"^({'|'.join(ARTICLES)}) +(?=\S)", re.IGNORECASE)
_PLURAL_ENDING = re.compile(r"[^siu']s$|(teeth|feet|geese|mice|men|cacti|antennae)$")


def without_article(phrase: str) -> str:
    return _ARTICLE.sub("", phrase)


def content_words(phrase: str) -> list[str]:
    """Return the stems of the words that name or describe something."""
    return [singular(word) for word in split_words(phrase) if word not in FUNCTION_WORDS]


def head_noun(phrase: str) -> str:
    """Guess the noun that a phrase is about: "keys" in "piano's keys in a row"."""
    words = split_words(phrase) or [""]
    for word, following in pairwise(words):
        if following in PREPOSITIONS or following in CONJUNCTIONS - {"and"}:
            return word
    return words[-1]


def is_plural(phrase: str) -> bool:
    """Guess whether a noun phrase takes a plural verb."""
    head = head_noun(phrase)
    return head in IRREGULAR_PLURALS or bool(_PLURAL_ENDING.search(head))
