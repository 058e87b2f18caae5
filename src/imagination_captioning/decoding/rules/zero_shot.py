"""The rules of `zero-shot`. Its model is not trained on similes, so a keyword is forced after the subject."""

from collections.abc import Sequence

from ...text.insults import adds_an_insult
from ...text.lexicon import (
    CLAUSE_OPENERS,
    FORMAL_SYNONYMS,
    FUNCTION_WORDS,
    META_WORDS,
    NEEDS_A_NOUN,
    PLURAL_VERBS,
    SINGULAR_VERBS,
    VERBS_BEFORE_LIKE,
)
from ...text.people import PLAIN_PEOPLE
from ...text.similes import find_keyword, split_simile
from ...text.words import singular, split_words
from .base import Rules
from .drafts import AFTER_A_NOUN, STOP, Draft, LiteralDraft, Probability, ends_a_phrase

_SUBJECT_TOKENS = 4  # a subject ends more readily after this many tokens, and must end after twice as many
_MOVE_ON_PROBABILITY = 0.2

_STARTS_A_CLAUSE = CLAUSE_OPENERS | {"that", "this"}


class ZeroShotRules(Rules):
    def literal_draft(self, max_tokens: int) -> Draft:
        return LiteralDraft(self.literal_first_words, max_tokens)

    def simile_draft(self, opening: str, max_tokens: int) -> Draft:
        return ZeroShotSimileDraft(opening, max_tokens)


class ZeroShotSimileDraft(Draft):
    """A simile made of a noun phrase, "looks like", and a thing that the noun phrase does not mention.

    `subject` is the given start of the caption. It may stop before its noun, or continue past its keyword.
    """

    def __init__(self, subject: str, max_tokens: int) -> None:
        super().__init__(subject, max_tokens)
        self._subject_tokens_left = min(_SUBJECT_TOKENS, max_tokens // 3)

    def steer(self, probability: Probability) -> str:
        if find_keyword(self.text) is None:
            keyword = self._keyword_due(probability)
            self._subject_tokens_left -= 1
            return self._dictate_keyword(keyword) if keyword else ""
        # Stop early, because a long comparison tends to turn back into a description.
        if self._is_complete(self.text) and probability([STOP]) >= _MOVE_ON_PROBABILITY:
            self.write(STOP)
            return ""
        return super().steer(probability)

    def choices(self) -> Sequence[str]:
        return (" a", " an") if self.text.endswith(" looks like") else ()

    def _keyword_due(self, probability: Probability) -> str:
        """Return the words that complete the keyword if the subject is finished, and otherwise ""."""
        is_given = len(self.text) == self._dictated_length
        last_word = split_words(self.text)[-1]
        if is_given and last_word in VERBS_BEFORE_LIKE:
            return " like"
        if last_word in NEEDS_A_NOUN or not (is_given or ends_a_phrase(self.text)):
            return ""
        # A probable verb shows that the subject is finished, and whether it is singular or plural.
        one, many = (
            probability(f" {verb}" for verb in sorted(verbs)) for verbs in (SINGULAR_VERBS, PLURAL_VERBS)
        )
        pause = one + many + probability([STOP, " that", *AFTER_A_NOUN])
        enough = _MOVE_ON_PROBABILITY if self._subject_tokens_left > 0 else _MOVE_ON_PROBABILITY / 4
        if is_given or pause >= enough or self._subject_tokens_left < -_SUBJECT_TOKENS:
            return " look like" if many > one else " looks like"
        return ""

    def _suits(self, text: str) -> bool:
        *earlier, word = split_words(text)
        if text.endswith(",") or {word, singular(word)} & (META_WORDS | FORMAL_SYNONYMS):
            return False
        if adds_an_insult(self.text, text):
            return False
        if (keyword := find_keyword(self.text)) is None:
            if word in _STARTS_A_CLAUSE | SINGULAR_VERBS | PLURAL_VERBS or find_keyword(text):
                return False
            if not text[len(self.text) :].islower() and text[-1] != "-":
                return False  # a capital letter usually starts an invented title
            return self._subject_tokens_left >= -_SUBJECT_TOKENS or ends_a_phrase(text)
        if word in FUNCTION_WORDS:
            # "Like" must be followed by a thing, but an "as if" from the user may be followed by a clause.
            return word not in _STARTS_A_CLAUSE or not self.text[: keyword[1]].endswith("like")
        # Refuse "The flowers look like a bunch of flowers" and "The basketball looks like a ball".
        noun = singular(word)
        named = (singular(other) for other in earlier)
        return PLAIN_PEOPLE.isdisjoint([word, noun]) and not any(
            other == noun or (len(noun) > 3 and other.endswith(noun)) for other in named
        )

    def _is_complete(self, text: str) -> bool:
        return split_simile(text) is not None and super()._is_complete(text)
