"""`imagine evaluate metrics`: metrics compared, as in the paper's Table 3."""

from .study import Contestants, Trials, metric_table

__all__ = ["Contestants", "Trials", "metric_table"]
