"""Landmarks: a few embeddings that stand for all the training images, found by spherical k-means."""

import torch
from torch import Tensor, nn

_ROUNDS = 20


def find_landmarks(images: Tensor, count: int) -> Tensor:
    """Cluster unit vectors, which must be in a random order, and return `count` unit centres or fewer."""
    centres = images[:count]
    for _ in range(_ROUNDS):
        nearest = (images @ centres.T).argmax(1)
        sums = torch.zeros_like(centres).index_add(0, nearest, images)
        centres = nn.functional.normalize(sums.where(sums.any(1, keepdim=True), centres), dim=1)
    return centres
