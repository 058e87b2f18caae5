"""The comparison of metrics behind `imagine evaluate metrics`, which follows the paper's Table 3."""

from .study import Contestants, Trials, metric_table

__all__ = ["Contestants", "Trials", "metric_table"]
