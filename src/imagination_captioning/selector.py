"""Choose between an image's literal caption and its similes."""

from typing import NamedTuple, TypedDict

from .decoders.base import Candidates
from .settings import Settings
from .text.similes import split_simile


class Caption(TypedDict):
    """One result of the pipeline. The values from a skipped decoder are None."""

    generated_text: str
    style: str
    literal: str | None
    imaginative: str | None
    score: float | None
    simile: dict[str, str] | None


class Proposal(NamedTuple):
    """One image's candidate captions, and the score of each simile among them."""

    candidates: Candidates
    scores: list[float]


def select(proposal: Proposal, settings: Settings) -> list[Caption]:
    """Return a result for each of the best similes, best first, or else for each literal caption.

    A simile is chosen over the literal caption only if its score is above the threshold.
    """
    candidates, scores = proposal
    if not candidates.imaginative:
        return [
            Caption(
                generated_text=text, style="literal", literal=text, imaginative=None, score=None, simile=None
            )
            for text in candidates.literal[: settings.num_return_sequences]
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
    assert simile is not None  # a simile draft cannot end without a keyword and a comparison
    return Caption(
        generated_text=text,
        style=style,
        literal=literal,
        imaginative=imaginative,
        score=score,
        simile=simile._asdict(),
    )
