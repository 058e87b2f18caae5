"""Choose between an image's literal caption and its similes."""

from typing import NamedTuple, TypedDict

from .decoders.candidates import ScoredSimile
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
    reason: str | None


class Proposal(NamedTuple):
    """One image's captions in each style, best first."""

    literal: list[str]
    similes: list[ScoredSimile]


def select(proposal: Proposal, settings: Settings) -> list[Caption]:
    """Return a result for each of the best similes, best first, or else for each literal caption.

    A simile is chosen over the literal caption only if its score is above the threshold.
    """
    count = settings.num_return_sequences
    if not proposal.similes:
        return [_literal_only(text) for text in proposal.literal[:count]]
    literal = proposal.literal[0] if proposal.literal else None
    return [_choose(literal, simile, settings.threshold) for simile in proposal.similes[:count]]


def _literal_only(text: str) -> Caption:
    return Caption(
        generated_text=text,
        style="literal",
        literal=text,
        imaginative=None,
        score=None,
        simile=None,
        reason=None,
    )


def _choose(literal: str | None, simile: ScoredSimile, threshold: float) -> Caption:
    text, style = (
        (simile.text, "imaginative") if literal is None or simile.score > threshold else (literal, "literal")
    )
    parts = split_simile(simile.text)
    assert parts is not None  # a simile draft cannot end without a keyword and a comparison
    return Caption(
        generated_text=text,
        style=style,
        literal=literal,
        imaginative=simile.text,
        score=simile.score,
        simile=parts._asdict(),
        reason=simile.reason,
    )
