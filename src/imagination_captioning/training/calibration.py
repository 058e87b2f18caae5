"""Fit a scorer's calibration on validation data.

Gamma is the weight of the grammar penalty in the raw score, and a logistic curve maps that score to [0, 1]. A
tuple is a real caption followed by its three negative samples.
"""

from typing import NamedTuple

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from torch import Tensor

from ..scoring.heads import Parts
from .scorer_loss import GRAMMAR_MISTAKE, PREDICATE_FAILURE, REAL, SUBJECT_FAILURE, swapped_half_leads

_GAMMAS = (0.0, *np.geomspace(0.002, 1, 28).round(4).tolist())
# A lower bound and an L2 penalty on the slope, in logits per standard deviation. They keep the curve
# increasing and finite, however few captions there are.
_GENTLEST_SLOPE, _SLOPE_DECAY = 0.1, 1e-3
# The share of real captions that must fall under the penalty's threshold. The paper's truncated captions are
# often grammatical, so a short, correct caption may well get a penalty over 0.5.
_SHARE_UNDER_LIMIT = 0.98


class Calibration(NamedTuple):
    """The fields of `ScorerConfig` that calibration fits."""

    gamma: float
    score_midpoint: float
    score_slope: float
    subject_midpoint: float
    predicate_midpoint: float
    penalty_limit: float


def wins(scores: Tensor) -> Tensor:
    """Whether the real caption beats each negative sample: `[tuples, 4]` to `[tuples, 3]`. A tie loses."""
    return scores[:, [REAL]] > scores[:, [SUBJECT_FAILURE, PREDICATE_FAILURE, GRAMMAR_MISTAKE]]


def blame_accuracy(parts: Parts) -> float:
    """Return how often a negative sample's swapped half scores below its other half, from `[tuples, 4]`."""
    return float((swapped_half_leads(parts) < 0).double().mean())


def calibrate(parts: Parts, gamma: float | None = None) -> Calibration:
    """Fit the calibration to `parts` of shape `[tuples, 4]`. Gamma is fitted too, unless it is given."""
    gamma = _fit_gamma(parts) if gamma is None else gamma
    raw = parts.raw(gamma)
    return Calibration(
        gamma,
        *fit_logistic(raw[:, REAL], raw[:, REAL + 1 :]),
        subject_midpoint=fit_logistic(parts.subject[:, REAL], parts.subject[:, SUBJECT_FAILURE])[0],
        predicate_midpoint=fit_logistic(parts.predicate[:, REAL], parts.predicate[:, PREDICATE_FAILURE])[0],
        penalty_limit=max(0.5, float(parts.penalty[:, REAL].float().quantile(_SHARE_UNDER_LIMIT))),
    )


def _fit_gamma(parts: Parts) -> float:
    """Return the smallest gamma whose ranking accuracy is within one standard error of the best.

    A small gamma is preferred because the penalty does not depend on the image.
    """
    accuracies = {gamma: wins(parts.raw(gamma)).double().mean(1) for gamma in _GAMMAS}  # of each tuple
    best = max(accuracies.values(), key=lambda own: float(own.mean()))
    good_enough = best.mean() - best.std(correction=0) / len(best) ** 0.5
    return next(gamma for gamma, own in accuracies.items() if own.mean() >= good_enough)


def fit_logistic(real: Tensor, fake: Tensor) -> tuple[float, float]:
    """Return the midpoint and slope of a logistic regression that weights `real` and `fake` equally."""
    highs, lows = (scores.flatten().to("cpu", torch.float64).numpy() for scores in (real, fake))
    centre = (highs.mean() + lows.mean()) / 2
    spread = np.concatenate([highs, lows]).std() or 1.0
    highs, lows = (highs - centre) / spread, (lows - centre) / spread

    def cost(curve: np.ndarray) -> tuple[float, np.ndarray]:
        slope, shift = curve
        high, low = slope * highs + shift, slope * lows + shift
        value = -log_expit(high).mean() - log_expit(-low).mean() + _SLOPE_DECAY * slope**2
        by_slope = (expit(low) * lows).mean() - (expit(-high) * highs).mean() + 2 * _SLOPE_DECAY * slope
        return value, np.array([by_slope, expit(low).mean() - expit(-high).mean()])

    slope, shift = minimize(cost, [1.0, 0.0], jac=True, bounds=[(_GENTLEST_SLOPE, None), (None, None)]).x
    return float(centre - spread * shift / slope), float(slope / spread)
