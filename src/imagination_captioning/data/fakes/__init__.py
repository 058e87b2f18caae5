"""The three fakes of IdC-II. Each recipe gets the similes of one split, so no text can leak from another."""

from .donors import Fakes
from .hard import hard_fakes
from .paper import paper_fakes

FAKE_KINDS = Fakes._fields

__all__ = ["FAKE_KINDS", "hard_fakes", "paper_fakes"]
