"""The comparison of captioners behind `imagine evaluate captions`, which follows the paper's Table 4."""

from .comparison import Comparison
from .study import caption_table

__all__ = ["Comparison", "caption_table"]
