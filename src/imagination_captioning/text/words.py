"""The definition of a word that all the text rules share."""

import re

# Hyphens and apostrophes do not split words, so "look-alike" and "dog's" are one word each.
WORD = re.compile(r"[^\W_]+(?:['\u2019-][^\W_]+)*")


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def split_words(text: str) -> list[str]:
    """Return the lower-cased words of `text`, without punctuation."""
    return WORD.findall(text.lower())


def singular(word: str) -> str:
    """Return a rough stem, enough to tell that "flowers" and "flower's" name the same thing."""
    return word.removesuffix("s").removesuffix("'")
