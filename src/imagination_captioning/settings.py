"""The parameters of a captioning call, and the values that each allows."""

import math
import os
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Self

from .configuration import ImaginationConfig
from .decoders.openings import opening_of
from .decoders.request import Request
from .text.anomalies import never_ends, stutters
from .text.similes import find_keyword
from .text.words import WORD

STYLES = ("auto", "literal", "imaginative")
MAX_CANDIDATES = 64
MAX_NEW_TOKENS = 512
MAX_SUBJECT_CHARACTERS = 200  # for a topic too


@dataclass(frozen=True)
class Settings(Request):
    """The decoders' `Request`, plus the selector's threshold. See docs/caption.md."""

    threshold: float

    @classmethod
    def resolve(cls, config: ImaginationConfig, **given: Any) -> Self:
        """Return the model's defaults, overridden by each parameter in `given` that is not None."""
        chosen = {name: value for name, value in given.items() if value is not None}
        returned = chosen.get("num_return_sequences", 1)
        check_number("num_return_sequences", returned, 1, MAX_CANDIDATES, whole=True)
        likenesses = chosen.get("likenesses", config.has_bank and not _wants_a_clause(chosen.get("subject")))
        if isinstance(likenesses, os.PathLike):
            chosen["likenesses"] = os.fspath(likenesses)
        # A bank supplies the alternatives. Otherwise a `num_candidates` that is given caps them.
        fewest_candidates = 1 if likenesses and chosen.get("style") != "literal" else returned
        defaults = {
            "style": "auto",
            "threshold": config.threshold,
            "subject": None,
            "num_candidates": config.num_candidates,
            "num_return_sequences": returned,
            "seed": 0,
            "guidance": config.guidance,
            "max_new_tokens": config.max_caption_tokens,
            "topic": None,
            "likenesses": likenesses,
        }
        if unknown := sorted(given.keys() - defaults.keys()):
            raise ValueError(
                f"Unknown parameter {unknown[0]!r}. Choose from: {', '.join(defaults)}, batch_size."
            )
        settings = cls(**defaults | chosen)
        if "num_candidates" in chosen and settings.num_candidates < fewest_candidates:
            raise ValueError(
                f"num_return_sequences must be from 1 to num_candidates ({settings.num_candidates}), "
                f"not {returned}."
            )
        if settings.likenesses and not config.has_bank:
            raise ValueError("likenesses needs a model with a bank of likenesses, such as default.")
        config.decoders_class.check_request(config, settings)
        return settings

    def __post_init__(self) -> None:
        check_choice("style", self.style, STYLES)
        check_number("threshold", self.threshold, 0, 1)
        check_number("num_candidates", self.num_candidates, 1, MAX_CANDIDATES, whole=True)
        check_number("seed", self.seed, -math.inf, math.inf, whole=True)
        check_number("guidance", self.guidance, 0, 10)
        check_number("max_new_tokens", self.max_new_tokens, 1, MAX_NEW_TOKENS, whole=True)
        if not isinstance(self.likenesses, str | bool) or self.likenesses == "":
            raise ValueError(
                f"likenesses must be the path of a table, or False, not {self.likenesses!r:.60}."
            )
        if self.topic is not None:
            _check_words("topic", self.topic, "food", self.style)
            if not self.likenesses:
                raise ValueError(
                    "topic needs a model with a bank of likenesses, such as default, and a subject that a "
                    "thing can follow."
                )
        if self.subject is not None:
            _check_subject(self.subject, self.style)


def check_choice(name: str, value: object, allowed: tuple[str, ...]) -> None:
    if value not in allowed:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}.")


def check_number(name: str, value: Any, lowest: float, highest: float, whole: bool = False) -> None:
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (is_number and lowest <= value <= highest):
        bounds = f" from {lowest} to {highest}" if highest < math.inf else ""
        raise ValueError(f"{name} must be a {'whole number' if whole else 'number'}{bounds}, not {value!r}.")


def _wants_a_clause(subject: object) -> bool:
    """Whether `subject` is like "The sky looks as if", which a bank's comparisons cannot follow."""
    return isinstance(subject, str) and find_keyword(subject) is not None and opening_of(subject) is None


def _check_words(name: str, words: object, example: str, style: str) -> None:
    if style == "literal":
        raise ValueError(f"{name} steers a simile, so style must be 'auto' or 'imaginative', not 'literal'.")
    if not isinstance(words, str) or len(words) > MAX_SUBJECT_CHARACTERS or not WORD.search(words):
        raise ValueError(
            f"{name} must be words such as {example!r}, of at most {MAX_SUBJECT_CHARACTERS} characters, "
            f"not {words!r:.60}."
        )


def _check_subject(subject: str, style: str) -> None:
    _check_words("subject", subject, "The clouds", style)
    if stutters(subject) or never_ends(subject):
        raise ValueError(f"subject must not repeat itself, since no caption may: {subject!r}.")
