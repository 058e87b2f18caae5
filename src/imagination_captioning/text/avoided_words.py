"""The words that one set of weights overuses or handles badly. Its config.json lists them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from .words import singular

# The lists for a checkpoint whose config has no `avoided_words`, as in the first release.
_UNLISTED = {
    "fillers": ["giant", "flying", "floating"],
    "stock_comparisons": ["bell", "scissors"],
    "face_parts": ["face", "nose", "lip", "cheek", "chin"],
}


class AvoidedWords(NamedTuple):
    fillers: frozenset[str] = frozenset()  # never written in a comparison: "a flying saucer"
    stock_comparisons: frozenset[str] = frozenset()  # a candidate that ends in one is dropped
    face_parts: frozenset[str] = frozenset()  # a candidate about that part of a person is dropped

    @classmethod
    def from_config(cls, lists: Mapping[str, Sequence[str]] | None) -> Self:
        lists = _UNLISTED if lists is None else lists
        if not isinstance(lists, Mapping) or not all(
            name in cls._fields and _is_word_list(words) for name, words in lists.items()
        ):
            raise ValueError(
                f"avoided_words must map some of {', '.join(cls._fields)} to lists of words, "
                f"not {lists!r:.80}."
            )
        fillers, *nouns = ([word.lower() for word in lists.get(name, ())] for name in cls._fields)
        return cls(frozenset(fillers), *(frozenset(map(singular, words)) for words in nouns))


def _is_word_list(words: object) -> bool:
    return isinstance(words, list | tuple) and all(isinstance(word, str) for word in words)
