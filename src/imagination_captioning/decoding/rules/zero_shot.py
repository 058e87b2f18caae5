"""Lead a model that was never taught similes through one: its subject, our keyword, its comparison."""

from collections.abc import Sequence

from ...text.comparisons import singular
from ...text.similes import find_keyword, split_simile
from ...text.words import (
    ARTICLES,
    AUXILIARIES,
    CONJUNCTIONS,
    FUNCTION_WORDS,
    PREPOSITIONS,
    PRONOUNS,
    split_words,
    word_set,
)
from .drafts import AFTER_A_NOUN, STOP, Draft, Probability, ends_a_phrase

_SUBJECT_TOKENS = 4  # a subject ends at the first fair chance after this many, and after twice as many anyway
_MOVE_ON_PROBABILITY = 0.2

_SINGULAR_VERBS = word_set(
    "is has was looks appears seems stands sits contains features shows stretches depicts portrays displays "
    "illustrates captures represents resembles holds wears"
)
_PLURAL_VERBS = word_set(
    "are have were look appear seem stand sit contain feature show stretch depict portray illustrate "
    "represent resemble hold wear"
)
_BEFORE_LIKE = word_set("is are looks look seems seem feels feel shaped")
_NEEDS_A_NOUN = (
    ARTICLES | PREPOSITIONS | CONJUNCTIONS | AUXILIARIES | word_set("my your his her its our their")
)
_STARTS_A_CLAUSE = AUXILIARIES | PRONOUNS | CONJUNCTIONS | word_set("that this")

# "The painting looks like an picture" says nothing.
_ABOUT_THE_IMAGE = word_set(
    "image picture painting painted photo photograph drawing illustration artwork art sketch portrait scene "
    "canvas poster frame center centre background foreground object subject main overall entire following "
    "provided given first answer text word artist bit silhouette simile metaphor"
)
# "The feline looks like a cat" gets round the rule against naming the subject twice.
_OTHER_NAMES = word_set("feline canine equine beverage")
# "The girl looks like a boy" is no simile, and may offend.
_PEOPLE = word_set("person people man men woman women boy girl child children kid lady guy male female")


class ZeroShotSimileDraft(Draft):
    """A noun phrase, "looks like", and a thing that the noun phrase does not name.

    `subject` is the user's own beginning. It may stop short of its noun, or run on past its keyword.
    """

    def __init__(self, subject: str, max_tokens: int) -> None:
        super().__init__(subject, max_tokens)
        self._subject_tokens_left = min(_SUBJECT_TOKENS, max_tokens // 3)

    def steer(self, probability: Probability) -> str:
        if find_keyword(self.text) is None:
            keyword = self._keyword_due(probability)
            self._subject_tokens_left -= 1
            return self._dictate(keyword) if keyword else ""
        # The longer a comparison runs, the more it turns back into a description.
        if self._is_complete(self.text) and probability([STOP]) >= _MOVE_ON_PROBABILITY:
            self.write(STOP)
            return ""
        return super().steer(probability)

    def choices(self) -> Sequence[str]:
        return (" a", " an") if self.text.endswith(" looks like") else ()

    def _keyword_due(self, probability: Probability) -> str:
        is_given = len(self.text) == self._dictated_length
        last_word = split_words(self.text)[-1]
        if is_given and last_word in _BEFORE_LIKE:
            return " like"
        if last_word in _NEEDS_A_NOUN or not (is_given or ends_a_phrase(self.text)):
            return ""
        one, many = (
            probability(f" {verb}" for verb in sorted(verbs)) for verbs in (_SINGULAR_VERBS, _PLURAL_VERBS)
        )
        pause = one + many + probability([STOP, " that", *AFTER_A_NOUN])
        enough = _MOVE_ON_PROBABILITY if self._subject_tokens_left > 0 else _MOVE_ON_PROBABILITY / 4
        if is_given or pause >= enough or self._subject_tokens_left < -_SUBJECT_TOKENS:
            return " look like" if many > one else " looks like"
        return ""

    def _suits(self, text: str) -> bool:
        *earlier, word = split_words(text)
        if text.endswith(",") or {word, singular(word)} & (_ABOUT_THE_IMAGE | _OTHER_NAMES):
            return False
        if (keyword := find_keyword(self.text)) is None:
            if word in _STARTS_A_CLAUSE | _SINGULAR_VERBS | _PLURAL_VERBS or find_keyword(text):
                return False
            if not text[len(self.text) :].islower() and text[-1] != "-":
                return False  # capitals begin an invented title
            return self._subject_tokens_left >= -_SUBJECT_TOKENS or ends_a_phrase(text)
        if word in FUNCTION_WORDS:
            # "Like" takes a thing. A user's "as if" takes a clause.
            return word not in _STARTS_A_CLAUSE or not self.text[: keyword[1]].endswith("like")
        # "The flowers look like a bunch of flowers", "The basketball looks like a ball"
        noun = singular(word)
        named = (singular(other) for other in earlier)
        return noun not in _PEOPLE and not any(
            other == noun or (len(noun) > 3 and other.endswith(noun)) for other in named
        )

    def _is_complete(self, text: str) -> bool:
        return split_simile(text) is not None and super()._is_complete(text)
