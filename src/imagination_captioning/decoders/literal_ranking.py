"""Write several literal captions and pick one, for a config with `rank_literals`.

A small decoder often names the wrong thing or invents a detail. The scorer catches wrong names, but it
rewards details, even invented ones. So the decoder's own probability of a caption counts too. The constants
were chosen on blind grades of validation captions (docs/results.md).
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..decoding.rules.base import Rules
from ..decoding.rules.drafts import Draft
from ..decoding.search import Beam
from .request import Request

_GUIDANCE = 0.5  # for the greedy caption, which is otherwise the vaguest
_TEMPERATURE = 0.7
_PROBABILITY_WEIGHT = 0.04  # of a caption's log-probability, against the log-odds of its score
_TINY = 1e-300  # keeps the logarithms finite


@dataclass(eq=False)
class RivalBeam(Beam):
    """A beam that gives up once it is too improbable to be scored. That saves steps and changes no result."""

    rivals: Sequence[Draft] = ()  # all the literal drafts of its image, its own included

    @property
    def is_done(self) -> bool:
        leaders = most_probable(self.rivals)
        return self.draft.done or (
            len(leaders) == len(self.rivals) and self.draft.confidence < leaders[-1][1]
        )


def varied_beams(decoder: int, rules: Rules, request: Request) -> list[Beam]:
    """Return a guided greedy beam, then sampled ones: `num_candidates` in all."""
    drafts = [rules.literal_draft(request.max_new_tokens) for _ in range(request.num_candidates)]
    sampled = (
        RivalBeam(decoder, draft, random, _TEMPERATURE, rivals=drafts)
        for draft, random in zip(drafts[1:], request.samplers()[1:], strict=True)
    )
    return [RivalBeam(decoder, drafts[0], guidance=_GUIDANCE, rivals=drafts), *sampled]


def most_probable(drafts: Sequence[Draft]) -> list[tuple[str, float]]:
    """Return the most probable distinct captions with their probabilities, no more than there are drafts."""
    endings = {text: probability for draft in drafts for text, probability in draft.endings().items()}
    return sorted(endings.items(), key=lambda ending: -ending[1])[: len(drafts)]


def best_first(texts: Iterable[str], probabilities: Iterable[float], scores: Iterable[float]) -> list[str]:
    merits = [
        (_log(score) - _log(1 - score) + _PROBABILITY_WEIGHT * _log(probability), text)
        for text, probability, score in zip(texts, probabilities, scores, strict=True)
    ]
    return [text for _, text in sorted(merits, reverse=True)]


def _log(value: float) -> float:
    return math.log(max(value, _TINY))
