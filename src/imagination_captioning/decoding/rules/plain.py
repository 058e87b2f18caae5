"""The paper's decoding, whose only rule is that no bigram occurs twice.

A style is forced with the smallest possible change: a simile keyword is inserted into a simile that lacks
one, and is blocked in a literal caption.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, ClassVar

from ...text.lexicon import IRREGULAR_PLURALS
from ...text.similes import find_keyword, is_imaginative
from ...text.words import split_words
from .base import Rules
from .drafts import STOP, Draft, Probability

# The keywords that may be forced. Each is implied by its first word, unlike "is like" or "feel like", so that
# word's probability can stand for the keyword's.
DICTATED_KEYWORDS = (" looks like", " reminds me", " look like", " remind me")


class PlainRules(Rules):
    PIECE = re.compile(r" ?[A-Za-z]+|'(?:s|t|m|d|re|ve|ll)|[-,]")
    DEFAULTS: ClassVar[dict[str, Any]] = {
        "guidance": 0.0,
        "num_candidates": 1,
        "rank_literals": False,
        "temperature": 1.0,
        "max_caption_tokens": 64,
    }

    def literal_draft(self, max_tokens: int) -> Draft:
        return PlainLiteralDraft("", max_tokens)

    def simile_draft(self, opening: str, max_tokens: int) -> Draft:
        return PlainSimileDraft(opening, max_tokens)


class PlainDraft(Draft):
    """A caption in whichever style the decoder chooses."""

    def choices(self) -> Sequence[str]:
        return ()

    def steer(self, probability: Probability) -> str:
        if self._tokens_left <= 0 and self._is_complete(self.text):
            self.write(STOP)
        return ""

    def allows(self, piece: str) -> bool:
        if piece == STOP:
            return self._is_complete(self.text)
        return self._joins(piece) and self._suits(self.text + piece)

    def write(self, piece: str) -> None:
        if piece == STOP:
            self.text = self.text.rstrip(",-")
        super().write(piece)
        self.text = _capitalised(self.text)

    def _suits(self, text: str) -> bool:
        bigrams = list(pairwise(split_words(text)))
        return not bigrams or bigrams[-1] not in bigrams[:-1]

    def _is_complete(self, text: str) -> bool:
        return bool(text)


class PlainLiteralDraft(PlainDraft):
    def _suits(self, text: str) -> bool:
        return find_keyword(text) is None and super()._suits(text)


class PlainSimileDraft(PlainDraft):
    """A simile. If it ends without a keyword, it restarts with one forced where that was most probable.

    Simply appending a keyword would put it after a finished sentence, and produce nonsense.
    """

    def __init__(self, opening: str, max_tokens: int) -> None:
        super().__init__(opening, max_tokens)
        self._opening = opening
        self._has_ended = False
        # Each way to insert a keyword so far: (probability, tokens left, text up to and including it).
        self._keyword_positions: list[tuple[float, int, str]] = []

    def steer(self, probability: Probability) -> str:
        if find_keyword(self.text):
            return super().steer(probability)
        if self._has_ended or self._tokens_left <= 0:
            return self._begin_again()
        # Consider "look" and "remind" only after a plural. After "the" or "a sad", "look" is a noun.
        last = "".join(split_words(self.text)[-1:])
        is_plural = last in IRREGULAR_PLURALS or (last.endswith("s") and not last.endswith("'s"))
        for keyword in DICTATED_KEYWORDS[: 4 if is_plural else 2]:
            verb = keyword.split()[0]
            likelihood = probability([f" {verb}", f" {verb.title()}"])
            self._keyword_positions.append((likelihood, self._tokens_left, self.text.rstrip("-") + keyword))
        return ""

    def write(self, piece: str) -> None:
        self._has_ended = piece == STOP and not find_keyword(self.text)
        if not self._has_ended:
            super().write(piece)

    def _begin_again(self) -> str:
        """Restart with the most probable keyword, and return the text to feed to the model again.

        That text leaves out the opening, which is part of the prompt and so is still visible in the cache.
        """
        _, tokens_left, text = max(self._keyword_positions)
        self.attempt += 1
        self._tokens_left = tokens_left - 2
        self.text = ""
        self._dictate(_capitalised(text.lstrip()))
        return f" {self.text[len(self._opening) :].lstrip()}"

    def _is_complete(self, text: str) -> bool:
        """Whether it may stop here. Stopping without a keyword is allowed, since that triggers a restart."""
        return is_imaginative(text) or (bool(text) and not find_keyword(text))


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
