"""What the decoders wrote for one image, and the order in which it is offered once it has been scored.

The best caption is chosen among the same contenders however many results are asked for. Spares, which only
make up that number, follow them whatever their scores.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

from ..decoding.rules.base import Rules
from ..decoding.rules.drafts import Draft
from .literal_ranking import best_first, most_probable
from .request import Request


class ScoredSimile(NamedTuple):
    text: str
    score: float
    reason: str | None = None  # what its subject and comparison share


class Candidates(NamedTuple):
    """The captions in each style: contenders, and then spares. A skipped decoder's list is empty."""

    literal: list[str]
    imaginative: list[str]
    probabilities: Sequence[float] = ()  # of the literal contenders, if the scorer is to rank them
    openings: Sequence[str] = ()  # similes up to their keyword, if a bank is to finish them
    spare_similes: int = 0  # how many of `imaginative` are spares

    @property
    def literals_to_score(self) -> list[str]:
        return self.literal[: len(self.probabilities)]

    def ranked_literals(self, scores: Sequence[float]) -> list[str]:
        return best_first(self.literals_to_score, self.probabilities, scores) + self.literal[len(scores) :]

    def ranked_similes(self, scores: Sequence[float]) -> list[ScoredSimile]:
        similes, contenders = (
            list(map(ScoredSimile, self.imaginative, scores)),
            len(scores) - self.spare_similes,
        )
        groups = similes[:contenders], similes[contenders:]
        return [simile for group in groups for simile in sorted(group, key=lambda each: -each.score)]


def literals_to_rank(drafts: Sequence[Draft], request: Request) -> tuple[list[str], list[float]]:
    """Return the literal captions, repeated if there are too few, and the contenders' probabilities."""
    contenders = dict(most_probable(drafts[: request.num_candidates]))
    texts = list(contenders | dict(most_probable(drafts[request.num_candidates :])))
    return list(islice(cycle(texts), max(len(texts), request.num_return_sequences))), [*contenders.values()]


def similes_to_rank(
    drafts: Sequence[Draft], literal: str, rules: Rules, request: Request
) -> tuple[list[str], list[str]]:
    """Return the contenders and the spares. A simile that the rules drop can come back only as a spare."""
    contenders = rules.shortlist(drafts[: request.num_candidates], literal, 1)
    others = Counter(rules.shortlist(drafts, literal, request.num_return_sequences)) - Counter(contenders)
    return contenders, list(islice(others.elements(), max(0, request.num_return_sequences - len(contenders))))
