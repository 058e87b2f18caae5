"""Keep a model that was taught similes to one: it chooses its own words and its own keyword."""

from collections.abc import Sequence

from .comparisons import is_insulting, is_named_in, is_tautology, singular
from .drafts import STOP, Chance, Draft, ends_a_phrase
from .similes import find_keyword, split_simile
from .words import AUXILIARIES, CONJUNCTIONS, PRONOUNS, split_words, word_set

_ABOUT_THE_PICTURE = word_set("image picture painting photo photograph")
_NEARLY_KEYWORDS = word_set("like resembles")  # "stands like a tower" would need a second comparison
_STARTS_A_CLAUSE = AUXILIARIES | CONJUNCTIONS | PRONOUNS
_CHANCE_OF_GIVING_UP = 0.5


class LearntSimileDraft(Draft):
    """`opening` is the user's own beginning, or nothing. A keyword is dictated only if none comes in time."""

    def __init__(self, opening: str, max_tokens: int) -> None:
        super().__init__(opening, max_tokens)
        self._tokens_for_comparison = max_tokens // 3

    def steer(self, chance: Chance) -> str:
        if find_keyword(self.text) or not ends_a_phrase(self.text):
            return super().steer(chance)
        if chance([STOP]) >= _CHANCE_OF_GIVING_UP:  # it has written a whole literal sentence
            return self._dictate(" resembling")
        if not self._keyword_is_due:
            return ""
        if self.text.endswith((" look", " looks")):
            return self._dictate(" like")
        return self._dictate(" look like" if chance([" look"]) > chance([" looks"]) else " looks like")

    def choices(self) -> Sequence[str]:
        return ()

    @property
    def _keyword_is_due(self) -> bool:
        return self._tokens_left <= self._tokens_for_comparison

    def _suits(self, text: str) -> bool:
        word, piece = split_words(text)[-1], text[len(self.text) :]
        if singular(word) in _ABOUT_THE_PICTURE or (not self.text and not piece.istitle()):
            return False
        if (keyword := find_keyword(self.text)) is None:
            if find_keyword(text):
                return True
            if word in _NEARLY_KEYWORDS or (is_insulting(text, "") and not is_insulting(self.text, "")):
                return False
            return not self._keyword_is_due or ends_a_phrase(text)

        start, end = keyword
        if end == len(self.text):  # the comparison's first word; only "as if" and its kin take a clause
            takes_a_clause = "as" in split_words(text[start:end])
            if not piece.startswith(" ") or (word in _STARTS_A_CLAUSE and not takes_a_clause):
                return False
        # A word's last piece is let through, as refusing it would leave a stump. `shortlist` drops it later.
        subject = text[:start]
        if piece.startswith(" ") and is_named_in(word, subject):
            return False
        return not is_insulting(subject, word) or is_insulting(subject, "")

    def _is_complete(self, text: str) -> bool:
        simile = split_simile(text)
        return simile is not None and not is_tautology(simile) and super()._is_complete(text)
