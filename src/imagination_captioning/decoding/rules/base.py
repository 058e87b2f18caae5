"""A set of rules: which drafts a decoder writes in, and which of the finished ones are worth scoring."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from ...text.avoided_words import AvoidedWords
from .drafts import Draft


@dataclass(frozen=True)
class Rules(ABC):
    # The tokens that may be written. These leave out digits, quotes, brackets, lists and a second sentence.
    PIECE: ClassVar[re.Pattern[str]] = re.compile(r" ?[A-Za-z]+|'s|[-,]")
    # The config fields that a model gets when it is trained to write under these rules.
    DEFAULTS: ClassVar[dict[str, Any]] = {}

    literal_first_words: Sequence[str]
    avoided_words: AvoidedWords

    @abstractmethod
    def literal_draft(self, max_tokens: int) -> Draft: ...

    @abstractmethod
    def simile_draft(self, opening: str, max_tokens: int) -> Draft: ...

    def shortlist(self, similes: Sequence[Draft], literal: str, fewest: int) -> list[str]:
        """The texts of at least `fewest` of an image's finished `similes`."""
        return [draft.text for draft in similes]
