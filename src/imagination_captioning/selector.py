"""Choose between an image's literal caption and its similes."""

from typing import NamedTuple, TypedDict

from .decoders.base import Candidates
from .settings import Settings
from .text.similes import split_simile


class Caption(TypedDict):
    """What the pipeline returns. The keys of a decoder that was skipped are None."""

    generated_text: str
    style: str
    literal: str | None
    imaginative: str | None
    score: float | None
    simile: dict[str, str] | None


class Proposal(NamedTuple):
    """One image's captions, and the score of each simile among them."""

    candidates: Candidates
    scores: list[float]


def select(proposal: Proposal, settings: Settings) -> list[Caption]:
    """A result for each of the best similes, best first. Only one above the threshold is chosen."""
    candidates, scores = proposal
    if not candidates.imaginative:
        return [
            Caption(
                generated_text=text, style="literal", literal=text, imaginative=None, score=None, simile=None
            )
            for text in candidates.literal
        ]
    literal = candidates.literal[0] if candidates.literal else None
    ranked = sorted(zip(candidates.imaginative, scores, strict=True), key=lambda pair: -pair[1])
    return [
        _choose(literal, text, score, settings.threshold)
        for text, score in ranked[: settings.num_return_sequences]
    ]


def _choose(literal: str | None, imaginative: str, score: float, threshold: float) -> Caption:
    text, style = (
        (imaginative, "imaginative") if literal is None or score > threshold else (literal, "literal")
    )
    simile = split_simile(imaginative)
    assert simile is not None  # a draft cannot end without one
    return Caption(
        generated_text=text,
        style=style,
        literal=literal,
        imaginative=imaginative,
        score=score,
        simile=simile._asdict(),
    )
