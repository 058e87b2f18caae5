"""Tell captions in English from others, on which the metrics' tokenizers and word lists do not work."""

from collections.abc import Sequence

from .words import split_words, word_set

# About two in five words of English captions are among these.
_COMMONEST = word_set("a an the of in on at to with and is are its it this that like by from for his her")
_SAMPLE, _FEWEST_WORDS, _LEAST_SHARE = 500, 20, 0.1
_LAST_LATIN_LETTER = "\u024f"


def is_english(captions: Sequence[str]) -> bool:
    """Whether the captions are mostly in the Latin alphabet and, if there are enough, have English words."""
    sample = captions[:: max(1, len(captions) // _SAMPLE)]
    words = [word for caption in sample for word in split_words(caption[:1000])]
    letters = [letter for word in words for letter in word if letter.isalpha()]
    if 2 * sum(letter > _LAST_LATIN_LETTER for letter in letters) > len(letters):
        return False
    return len(words) < _FEWEST_WORDS or sum(word in _COMMONEST for word in words) >= _LEAST_SHARE * len(
        words
    )
