"""Infer what a cache entry of an earlier release does not record: whether it is intact, and its dtype.

An entry in the layout without a dtype was computed in float32 or in bfloat16, depending on its machine.
"""

import torch
from torch import Tensor

_VALUES_READ = 64
_MANTISSAS = torch.arange(128, 256, dtype=torch.float64)  # every bfloat16 mantissa, as an integer
_TOLERANCE = 1e-6  # above float32's rounding error, and far below bfloat16's
# What a crash or a failing disk leaves. Real features have no run of zeros, and the other is not a number.
_BLANKS = (b"\x00" * 16, b"\xff" * 4)


def has_blank_bytes(features: Tensor) -> bool:
    content = features.numpy().tobytes()
    return any(blank in content for blank in _BLANKS)


def was_computed_in_bfloat16(features: Tensor) -> bool:
    """Whether the values are bfloat16 numbers times a common factor, as they are after normalisation.

    The factor is unknown, so the largest value is scaled to each of the possible mantissas in turn.
    """
    values = features.flatten()[:_VALUES_READ].double()
    scaled = _MANTISSAS[:, None] * values / values.abs().max()  # [mantissas, values]
    return bool(scaled.isclose(scaled.bfloat16().double(), rtol=_TOLERANCE).all(1).any())
