"""Ways to make a caption unambiguously ungrammatical. Each returns None if it cannot."""

from itertools import pairwise
from random import Random

from ...text.anomalies import is_unfinished, stutters
from ...text.lexicon import ARTICLES
from ...text.words import split_words, word_set

_TRIES = 8
_DETERMINERS = ARTICLES | word_set("my your its our their")
_CANNOT_END = _DETERMINERS | word_set("and or but because if of with than very like as resemble resembling")
_CANNOT_FOLLOW_A_DETERMINER = _DETERMINERS | word_set(
    "and or but because of with to from at on as is are was were it he she they me this that"
)


def break_literal(caption: str, rng: Random) -> str | None:
    """Apply a random one of the three mistakes to a literal caption, which has no simile keyword."""
    words = caption.rstrip(".!? ").split()
    if len(words) < 3:
        return None
    no_keyword = range(2, 2)  # a cut keeps at least the words before it
    attempts = (way(words, no_keyword, rng) for way in rng.sample((cut, scramble, stutter), 3))
    return next((" ".join(broken) for broken in attempts if broken and broken != words), None)


def cut(words: list[str], keyword: range, rng: Random) -> list[str] | None:
    """Truncate late in the predicate, after a word that cannot end a sentence: "The sky looks like a"."""
    ends = [end for end in range(keyword.stop, len(words)) if words[end - 1].lower() in _CANNOT_END]
    ends = ends[-_TRIES:][::-1]
    if len(ends) > 1 and rng.random() < 0.5:
        ends[:2] = ends[1::-1]
    return next((words[:end] for end in ends if is_unfinished(" ".join(words[:end]))), None)


def stutter(words: list[str], keyword: range, rng: Random) -> list[str] | None:
    """Repeat a word or a phrase, as a decoder sometimes does: "a cat on a mat on a mat"."""
    for _ in range(_TRIES):
        start = rng.randrange(1, len(words))
        end = min(len(words), start + rng.randint(1, 3))
        phrase = words[start:end]
        # Test the phrase on its own, so that a repetition already in the caption does not count.
        if all(word.isalpha() for word in phrase) and _is_wrong_when_repeated(phrase):
            return words[:end] + words[start:]
    return (
        words[: keyword.stop]
        + [word.lower() for word in words[keyword.start : keyword.stop]]
        + words[keyword.stop :]
    )


def scramble(words: list[str], keyword: range, rng: Random) -> list[str] | None:
    """Shuffle a few words until an impossible pair appears: "The sky looks a of like sea fire"."""
    for _ in range(_TRIES):
        start = rng.randrange(1, max(2, len(words) - 3))  # the first word stays, with its capital
        window = words[start : start + 5]
        for _ in range(_TRIES if _DETERMINERS.intersection(window) else 0):
            shuffled = words[:start] + rng.sample(window, len(window)) + words[start + 5 :]
            # Moving only a dash, or swapping "the" with "The", leaves the words in their order.
            is_changed = split_words(" ".join(shuffled)) != split_words(" ".join(words))
            if is_changed and _impossible_pairs(shuffled) > _impossible_pairs(words):
                return shuffled
    phrase = words[keyword.start : keyword.stop]
    if len(phrase) <= 1 or "likely" in map(str.lower, phrase):  # "likely is" would be grammatical
        return None
    backwards = " ".join(phrase[::-1]).lower()
    backwards = backwards.capitalize() if phrase[0][0].isupper() else backwards
    return words[: keyword.start] + backwards.split() + words[keyword.stop :]


def _is_wrong_when_repeated(phrase: list[str]) -> bool:
    """Whether repeating `phrase` is certainly a mistake.

    A doubled adjective may be emphasis ("a big big dog"), so the phrase must contain a function word.
    """
    small = _CANNOT_FOLLOW_A_DETERMINER - {"that", "is"}
    return not small.isdisjoint(phrase) and stutters(" ".join(phrase * 2))


def _impossible_pairs(words: list[str]) -> int:
    return sum(
        first in _DETERMINERS and second in _CANNOT_FOLLOW_A_DETERMINER
        for first, second in pairwise([*words, "the"])  # the extra "the" catches a final determiner
    )
