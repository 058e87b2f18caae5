"""The interface of a rule set, which creates the drafts and filters the finished similes before scoring."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from ...text.avoided_words import AvoidedWords
from .drafts import Draft


@dataclass(frozen=True)
class Rules(ABC):
    # Matches the usable tokens. It excludes digits, quotes, brackets, lists and a second sentence.
    PIECE: ClassVar[re.Pattern[str]] = re.compile(r" ?[A-Za-z]+|'s|[-,]")
    # The config values that a model gets when it is trained for these rules.
    DEFAULTS: ClassVar[dict[str, Any]] = {}

    literal_first_words: Sequence[str]
    avoided_words: AvoidedWords

    @abstractmethod
    def literal_draft(self, max_tokens: int) -> Draft: ...

    @abstractmethod
    def simile_draft(self, opening: str, max_tokens: int) -> Draft: ...

    def shortlist(self, similes: Sequence[Draft], literal: str, fewest: int) -> list[str]:
        """Return the texts of an image's finished `similes` that are worth scoring, at least `fewest`."""
        return [draft.text for draft in similes]
