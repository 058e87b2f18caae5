"""IdC-II's negative samples, or "fakes": a wrong subject, a wrong predicate and a grammar mistake.

Each recipe sees the similes of only one split, so no text can leak between splits.
"""

from collections.abc import Iterable, Sequence
from random import Random

from ..records import Caption
from .donors import Fakes
from .hard import hard_fakes
from .paper import paper_fakes

FAKE_KINDS = Fakes._fields

__all__ = ["FAKE_KINDS", "hard_fakes", "make_fakes", "paper_fakes"]


def make_fakes(similes: Sequence[Caption], recipe: str, seed: int, split: str) -> Iterable[Fakes | None]:
    """Make the "paper" or "hard" negative samples for one source's similes in one split."""
    make = hard_fakes if recipe == "hard" else paper_fakes
    return make(similes, Random(f"{seed}:{similes[0].source}:{split}"))
