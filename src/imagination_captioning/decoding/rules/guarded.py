"""The drafts of trained decoders, which choose their own openings, words and keywords."""

from collections.abc import Sequence

from ...text.comparisons import is_insulting, is_named_in, is_tautology, singular
from ...text.similes import find_keyword, split_simile, takes_a_clause
from ...text.words import AUXILIARIES, CONJUNCTIONS, PRONOUNS, split_words, word_set
from .drafts import STOP, Draft, LiteralDraft, Probability, ends_a_phrase

_ABOUT_THE_IMAGE = word_set("image picture painting photo photograph")
_NEARLY_KEYWORDS = word_set("like resembles")  # "stands like a tower" would need a second comparison
_STARTS_A_CLAUSE = AUXILIARIES | CONJUNCTIONS | PRONOUNS
# With no likeness in mind, the model falls back on these, whatever the subject: "a flying saucer".
_HEDGES = word_set("giant flying floating")
_GIVING_UP_PROBABILITY = 0.5
_MIN_STOP_PROBABILITY = 0.5


class GuardedLiteralDraft(LiteralDraft):
    """It ends only once that is likelier than all the ways of going on, and not merely than each."""

    IS_GUIDED = False  # guidance would drop the plain words of a sentence: "Man paragliding"
    _would_end = True

    def steer(self, probability: Probability) -> str:
        self._would_end = probability([STOP]) >= _MIN_STOP_PROBABILITY or self._tokens_left <= 0
        return super().steer(probability)

    def allows(self, piece: str) -> bool:
        return (piece != STOP or self._would_end) and super().allows(piece)


class GuardedSimileDraft(Draft):
    """`opening` is the user's own beginning, or nothing. A keyword is dictated only if none comes in time."""

    def __init__(self, opening: str, max_tokens: int) -> None:
        super().__init__(opening, max_tokens)
        self.confidence = 1.0  # the model's chance of the comparison, given the subject
        self._has_own_subject = not opening
        self._tokens_for_comparison = max_tokens // 3
        self._probability: Probability = lambda _: 1.0

    def steer(self, probability: Probability) -> str:
        self._probability = probability
        if find_keyword(self.text) or not ends_a_phrase(self.text):
            return super().steer(probability)
        if probability([STOP]) >= _GIVING_UP_PROBABILITY:  # it has written a whole literal sentence
            return self._dictate(" resembling")
        if not self._keyword_is_due:
            return ""
        if self.text.endswith((" look", " looks")):
            return self._dictate(" like")
        return self._dictate(
            " look like" if probability([" look"]) > probability([" looks"]) else " looks like"
        )

    def choices(self) -> Sequence[str]:
        return ()

    @property
    def is_varied(self) -> bool:
        """Candidates differ in their subjects if they can, since a sampled comparison seldom fits."""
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
        if singular(word) in _ABOUT_THE_IMAGE or (not self.text and not piece.istitle()):
            return False
        if (keyword := find_keyword(self.text)) is None:
            if find_keyword(text):
                return True
            if word in _NEARLY_KEYWORDS or (is_insulting(text, "") and not is_insulting(self.text, "")):
                return False
            return not self._keyword_is_due or ends_a_phrase(text)

        start, end = keyword
        is_stray_clause = word in _STARTS_A_CLAUSE and not takes_a_clause(text[start:end])
        if end == len(self.text) and (is_stray_clause or not piece.startswith(" ")):  # the comparison's start
            return False
        # A word's last piece is let through, as refusing it would leave a stump. `shortlist` drops it later.
        subject = text[:start]
        if piece.startswith(" ") and (word in _HEDGES or is_named_in(word, subject)):
            return False
        return not is_insulting(subject, word) or is_insulting(subject, "")

    def _is_complete(self, text: str) -> bool:
        simile = split_simile(text)
        return simile is not None and not is_tautology(simile) and super()._is_complete(text)
