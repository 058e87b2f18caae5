"""What a word is."""

import re

# Hyphens and apostrophes bind, so "look-alike" and "dog's" are one word each.
WORD = re.compile(r"[^\W_]+(?:['\u2019-][^\W_]+)*")


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def split_words(text: str) -> list[str]:
    """The lower-cased words of `text`, without punctuation."""
    return WORD.findall(text.lower())


def singular(word: str) -> str:
    """A rough stem, enough to tell that "flowers" and "flower's" name the same thing."""
    return word.removesuffix("s").removesuffix("'")
