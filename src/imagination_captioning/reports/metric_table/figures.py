"""A metric's accuracies and rank correlation. The bootstrap resamples images, with all their captions."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.stats import kendalltau

from ...data.fakes import FAKE_KINDS
from ...training.calibration import wins
from ..bootstrap import ROUNDS, Estimate, PerImage, estimate

MEASURES = (*FAKE_KINDS, "mean", "best_of_four")


def accuracies(scores: np.ndarray, images: Sequence[str], seed: int) -> dict[str, Estimate]:
    """Estimate each of `MEASURES` from the rows of `[tuples, 4]` without a NaN. A tie counts as an error."""
    is_scored = ~np.isnan(scores).any(axis=1)
    won = wins(torch.from_numpy(scores)).numpy() & is_scored[:, None]
    columns = dict(zip(MEASURES, [*won.T, won.mean(axis=1), won.all(axis=1)], strict=True))
    numbers = _numbered(images)
    sums = {name: np.bincount(numbers, column) for name, column in (columns | {"tuples": is_scored}).items()}
    means = estimate(PerImage(sums, None), seed)
    tuples = means.pop("tuples")
    drawn = tuples.resampled > 0
    return {
        name: Estimate(mean.value / tuples.value, mean.resampled[drawn] / tuples.resampled[drawn])
        for name, mean in means.items()
    }


def tau_c(scores: np.ndarray, ratings: np.ndarray, images: Sequence[str], seed: int) -> Estimate | None:
    """Return Kendall's tau-c times 100, with each rating as a data point, or None if a side is constant."""

    def tau(rows: np.ndarray) -> float:
        repeated = scores[rows].repeat(ratings.shape[1])
        return 100 * float(kendalltau(repeated, ratings[rows].ravel(), variant="c").statistic)

    rows = np.flatnonzero(~np.isnan(scores))
    if len(rows) < 2 or np.isnan(value := tau(rows)):
        return None
    numbers = _numbered([images[row] for row in rows.tolist()])
    count, generator = numbers.max() + 1, np.random.default_rng(seed)
    draws = (np.bincount(generator.integers(count, size=count), minlength=count) for _ in range(ROUNDS))
    resampled = np.array([tau(rows.repeat(times[numbers])) for times in draws])
    return Estimate(value, resampled[~np.isnan(resampled)])


def _numbered(images: Sequence[str]) -> np.ndarray:
    """Number the images in order of appearance, so that no result depends on their paths."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(image, len(numbers)) for image in images])
