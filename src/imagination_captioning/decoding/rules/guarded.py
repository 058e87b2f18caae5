"""The guarded rules, for trained decoders, which choose their own openings, words and keywords."""

from collections.abc import Collection, Sequence
from typing import Any, ClassVar

from ...text.comparisons import is_named_in, is_tautology, shortlist
from ...text.insults import adds_an_insult
from ...text.lexicon import CLAUSE_OPENERS, IMAGE_WORDS, NEAR_KEYWORDS
from ...text.similes import find_keyword, split_simile, takes_a_clause
from ...text.words import singular, split_words
from .base import Rules
from .drafts import STOP, Draft, LiteralDraft, Probability, ends_a_phrase

_GIVING_UP_PROBABILITY = 0.5
_MIN_STOP_PROBABILITY = 0.5
_MIN_EARLY_STOP_PROBABILITY = 0.05


class GuardedRules(Rules):
    DEFAULTS: ClassVar[dict[str, Any]] = {
        "guidance": 0.0,
        "num_candidates": 4,
        "rank_literals": True,
        "temperature": 1.2,
        "max_caption_tokens": 30,
    }

    def literal_draft(self, max_tokens: int) -> Draft:
        return GuardedLiteralDraft(self.literal_first_words, max_tokens)

    def simile_draft(self, opening: str, max_tokens: int) -> Draft:
        return GuardedSimileDraft(opening, max_tokens, self.avoided_words.fillers)

    def shortlist(self, similes: Sequence[Draft], literal: str, fewest: int) -> list[str]:
        texts, confidence = [draft.text for draft in similes], [draft.confidence for draft in similes]
        return shortlist(texts, confidence, literal, fewest, self.avoided_words)


class GuardedLiteralDraft(LiteralDraft):
    """A literal caption that ends only when a full stop is more probable than all other tokens together."""

    IS_GUIDED = False  # guidance can drop a sentence's common words, leaving "Man paragliding"
    _would_end = True
    _early_ending: tuple[str, float] | None = None

    def steer(self, probability: Probability) -> str:
        self._probability = probability
        stop = probability([STOP])
        self._would_end = stop >= _MIN_STOP_PROBABILITY or self._tokens_left <= 0
        if not self._early_ending and stop >= _MIN_EARLY_STOP_PROBABILITY and self._is_complete(self.text):
            self._early_ending = self.text + STOP, self.confidence
        return super().steer(probability)

    def allows(self, piece: str) -> bool:
        return (piece != STOP or self._would_end) and super().allows(piece)

    def write(self, piece: str) -> None:
        if piece != STOP:
            self.confidence *= self._probability([piece])
        super().write(piece)

    def endings(self) -> dict[str, float]:
        """Offer the first point where it could have ended too, since a last detail is often invented."""
        return super().endings() | dict([self._early_ending] if self._early_ending else [])


class GuardedSimileDraft(Draft):
    """A simile in the model's own words. A keyword is forced only if the model does not write one in time.

    `opening` is the start of the caption that the user gave, or "". `fillers` are banned from the comparison.
    """

    def __init__(self, opening: str, max_tokens: int, fillers: Collection[str] = ()) -> None:
        super().__init__(opening, max_tokens)
        self._fillers = fillers
        self._has_own_subject = not opening
        self._tokens_for_comparison = max_tokens // 3

    def steer(self, probability: Probability) -> str:
        self._probability = probability
        if find_keyword(self.text) or not ends_a_phrase(self.text):
            return super().steer(probability)
        if probability([STOP]) >= _GIVING_UP_PROBABILITY:  # the model has finished a literal sentence
            return self._dictate(" resembling")
        if not self._keyword_is_due:
            return ""
        if self.text.endswith((" look", " looks")):
            return self._dictate_keyword(" like")
        return self._dictate_keyword(
            " look like" if probability([" look"]) > probability([" looks"]) else " looks like"
        )

    def choices(self) -> Sequence[str]:
        return ()

    @property
    def is_varied(self) -> bool:
        """Whether to sample the next piece.

        A sampled comparison seldom fits the image, so it is sampled only if the user has fixed the subject.
        """
        return not (self._has_own_subject and find_keyword(self.text))

    def write(self, piece: str) -> None:
        if find_keyword(self.text):
            self.confidence *= self._probability([piece])
        super().write(piece)

    @property
    def _keyword_is_due(self) -> bool:
        return self._tokens_left <= self._tokens_for_comparison

    def _suits(self, text: str) -> bool:
        word, piece = split_words(text)[-1], text[len(self.text) :]
        if singular(word) in IMAGE_WORDS or (not self.text and not piece.istitle()):
            return False
        if adds_an_insult(self.text, text):
            return False
        if (keyword := find_keyword(self.text)) is None:
            if find_keyword(text):
                return True
            if word in NEAR_KEYWORDS:
                return False
            return not self._keyword_is_due or ends_a_phrase(text)

        start, end = keyword
        is_stray_clause = word in CLAUSE_OPENERS and not takes_a_clause(text[start:end])
        if end == len(self.text) and (is_stray_clause or not piece.startswith(" ")):  # the comparison's start
            return False
        # Check only pieces that start a word, since refusing a later piece would leave half a word.
        # `shortlist` filters the finished captions instead.
        return not (piece.startswith(" ") and (word in self._fillers or is_named_in(word, text[:start])))

    def _is_complete(self, text: str) -> bool:
        simile = split_simile(text)
        return simile is not None and not is_tautology(simile) and super()._is_complete(text)
