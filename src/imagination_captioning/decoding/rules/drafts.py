"""A draft is a caption in progress. It decides what may come next and where the caption may stop.

A draft works on text, not tensors. A piece is the text of one token, such as " cat", "'s" or ".". At each
step the search calls `steer`, which may dictate (force) some words. If it does not, the search picks a piece
that the draft `allows` and passes it to `write`.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar, TypeAlias

from ...text.anomalies import is_unfinished, never_ends, stutters
from ...text.lexicon import FUNCTION_WORDS
from ...text.similes import find_keyword
from ...text.words import split_words

# Returns the model's probability that one of the given pieces comes next.
Probability: TypeAlias = Callable[[Iterable[str]], float]

STOP = "."
AFTER_A_NOUN = (" in", " on", " with", " at")
GRACE_TOKENS = 12  # how far a caption may exceed its token limit to complete its first phrase

# Filler about the image itself: "A painting is shown in the image", "A rocket is seen in this picture".
_EMPTY_WORDS = re.compile(r"(\bimage|\b(this|in the) (picture|photo)|^A (painting|picture|photo) is)$")
_MIN_PAUSE_PROBABILITY = 0.1  # below this, the model is mid-phrase even if the text looks complete


class Draft(ABC):
    """One sentence in progress. By default it may not stutter or loop, and stops only at a phrase's end."""

    IS_GUIDED: ClassVar[bool] = True  # whether guidance applies to its tokens

    def __init__(self, opening: str, max_tokens: int) -> None:
        self.text = opening
        self.done = False
        self.attempt = 0  # the number of restarts so far
        # If the subclass tracks it, the model's probability of a literal caption or of a simile's comparison.
        self.confidence = 1.0
        self._probability: Probability = lambda _: 1.0  # the latest one that such a subclass was steered by
        self._dictated_length = len(opening)
        self._tokens_left = max_tokens
        self._pauses: list[tuple[float, str]] = []  # (probability, text) at each possible end

    def steer(self, probability: Probability) -> str:
        """Return the words to force before the next token, or "" to force none. May also end the draft."""
        if self._is_complete(self.text):
            # "A cup filled" is also followed by "with", but a sentence can't stop there.
            is_participle = self.text.endswith(("ed", "ing"))
            self._pauses.append(
                (probability([STOP] if is_participle else [STOP, " is", " are", *AFTER_A_NOUN]), self.text)
            )
        if self._tokens_left <= 0:
            self._cut_back()
        return ""

    @abstractmethod
    def choices(self) -> Sequence[str]:
        """Return the only pieces that may come next, or an empty sequence if there is no such list."""

    @property
    def is_varied(self) -> bool:
        """Whether a sampling beam samples the next piece, rather than choosing it greedily."""
        return True

    def allows(self, piece: str) -> bool:
        if piece == STOP:
            return self._is_complete(self.text)
        text = self.text + piece
        if not self._joins(piece) or not self._suits(text) or stutters(text) or never_ends(text):
            return False
        # The last of the grace tokens must complete the caption.
        return self._tokens_left > 1 - GRACE_TOKENS or self._is_complete(text)

    def write(self, piece: str) -> None:
        self.text = (self.text + piece).lstrip()
        self.done = piece == STOP
        self._tokens_left -= 1

    def endings(self) -> dict[str, float]:
        """Return the complete captions that it offers so far, each with its `confidence`."""
        return {self.text: self.confidence} if self.done else {}

    @abstractmethod
    def _suits(self, text: str) -> bool:
        """Whether `text`, the draft with one more piece, can still become a caption of this style."""

    def _is_complete(self, text: str) -> bool:
        return len(text.split()) > 1 and ends_a_phrase(text) and not is_unfinished(text + STOP)

    def _dictate(self, words: str) -> str:
        """Append forced `words` to the text, and return them for the search to feed to the model."""
        self.text += words
        self._dictated_length = len(self.text)
        return words

    def _dictate_keyword(self, keyword: str) -> str:
        """Force `keyword`, or another one if it would make a stutter, after which no token is allowed."""
        return self._dictate(" resembling" if stutters(self.text + keyword) else keyword)

    def _joins(self, piece: str) -> bool:
        """Whether `piece` can attach to the end of the text."""
        if self.text.endswith("-"):
            return piece.isalpha()
        # Punctuation or a word's continuation may only follow a word that the model wrote, not a forced one.
        return piece.startswith(" ") or (len(self.text) > self._dictated_length and self.text[-1].isalnum())

    def _cut_back(self) -> None:
        """Truncate the text at the last point where the model was likely to stop, and end it there.

        If there is no such point, wait until the grace tokens run out and use the most probable end.
        """
        likely = [text for probability, text in self._pauses if probability >= _MIN_PAUSE_PROBABILITY]
        if likely or (self._pauses and self._tokens_left <= -GRACE_TOKENS):
            self.text = likely[-1] if likely else max(self._pauses)[1]
            self.write(STOP)


class LiteralDraft(Draft):
    """A caption with no simile keyword.

    It must start with one of `first_words`, if any, or an untrained model would start with "In this image".
    """

    def __init__(self, first_words: Iterable[str], max_tokens: int) -> None:
        super().__init__("", max_tokens)
        self._first_words = [f" {word}" for word in first_words]

    def choices(self) -> Sequence[str]:
        return () if self.text else self._first_words

    def _suits(self, text: str) -> bool:
        return find_keyword(text) is None and not _EMPTY_WORDS.search(text)


def ends_a_phrase(text: str) -> bool:
    return text[-1:].isalnum() and not text.endswith("'s") and split_words(text)[-1] not in FUNCTION_WORDS
