"""`imagine evaluate captions`: captioners compared, as in the paper's Table 4."""

from .comparison import Comparison
from .study import caption_table

__all__ = ["Comparison", "caption_table"]
