"""The three fakes of IdC-II. Each recipe gets the similes of one split, so no text can leak from another."""

from collections.abc import Iterable, Sequence
from random import Random

from ..records import Caption
from .donors import Fakes
from .hard import hard_fakes
from .paper import paper_fakes

FAKE_KINDS = Fakes._fields

__all__ = ["FAKE_KINDS", "hard_fakes", "make_fakes", "paper_fakes"]


def make_fakes(similes: Sequence[Caption], recipe: str, seed: int, split: str) -> Iterable[Fakes | None]:
    """The "paper" or "hard" fakes of one source's similes in one split."""
    make = hard_fakes if recipe == "hard" else paper_fakes
    return make(similes, Random(f"{seed}:{similes[0].source}:{split}"))
