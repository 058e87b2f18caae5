"""Texts' embeddings, compact enough to ship: their main principal components, in 4 bits each."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import torch
from torch import Tensor, nn

Embed = Callable[[Sequence[str]], Tensor]  # returns a unit vector for each text, on the CPU

# 16 levels, 0.335 standard deviations apart, round a normal variable with the least error (Max 1960).
_LEVELS, _STEP = 16, 0.335
_MIDDLE = (_LEVELS - 1) / 2
_SMALLEST_SPREAD = 0.02  # of the largest, so that texts added to a small bank still fit its components
_ROWS_AT_ONCE = 2048  # bounds the memory of a search


@dataclass(frozen=True)
class TextVectors:
    """One vector per text. Vector i is about `mean + (codes[i] - _MIDDLE) @ steps`."""

    keys: Tensor  # [texts]: a hash of each text, so that an edited table keeps its other vectors
    codes: Tensor  # [texts, components], uint8
    mean: Tensor  # [width]
    steps: Tensor  # [components, width]: orthogonal rows

    @classmethod
    def fit(cls, texts: Sequence[str], vectors: Tensor, components: int) -> Self:
        mean = vectors.mean(0)
        centred = (vectors - mean).double()
        variances, axes = torch.linalg.eigh(centred.T @ centred / len(vectors))  # in ascending order
        spreads = (
            variances[-components:].clamp(min=max(float(variances[-1]) * _SMALLEST_SPREAD**2, 1e-8)).sqrt()
        )
        steps = (axes[:, -components:] * spreads * _STEP).T.flip(0).float()
        return cls(_keys(texts), _round(vectors, mean, steps), mean, steps)

    def for_texts(self, texts: Sequence[str], embed: Embed) -> Self:
        """Return the vectors of `texts`, in that order. Only those that are not here are embedded."""
        keys = _keys(texts)
        if keys.equal(self.keys):
            return self
        rows = self._rows_of(keys)
        codes = self.codes[rows]
        if missing := (rows < 0).nonzero()[:, 0].tolist():
            codes[missing] = _round(embed([texts[index] for index in missing]), self.mean, self.steps)
        return replace(self, keys=keys, codes=codes)

    def __getitem__(self, rows: Tensor | slice) -> Tensor:
        """Return the vectors in `rows`, at full width."""
        return self.mean + (self.codes[rows].float() - _MIDDLE) @ self.steps

    def directions(self, rows: Tensor | slice) -> Tensor:
        """Return unit vectors in the space of the components, where texts are compared with each other."""
        return nn.functional.normalize((self.codes[rows] - _MIDDLE) * self.steps.norm(dim=1), dim=-1)

    def widened(self, directions: Tensor) -> Tensor:
        """Return `directions` at full width, where they do not depend on how the components were chosen."""
        return directions @ nn.functional.normalize(self.steps, dim=1)

    def dot(self, queries: Tensor) -> Tensor:
        """Return each text's dot product with full-width `queries`: `[texts, queries]`."""
        along = self.steps @ queries.T
        offsets = self.mean @ queries.T - _MIDDLE * along.sum(0)
        return torch.cat([codes.float() @ along for codes in self.codes.split(_ROWS_AT_ONCE)]) + offsets

    def to_tensors(self, prefix: str) -> dict[str, Tensor]:
        codes = nn.functional.pad(self.codes, (0, len(self.steps) % 2))
        stored = {"keys": self.keys, "codes": codes[:, ::2] * _LEVELS + codes[:, 1::2], "mean": self.mean}
        return {
            f"{prefix}.{name}": each.contiguous() for name, each in (stored | {"steps": self.steps}).items()
        }

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Tensor], prefix: str) -> Self:
        keys, pairs, mean, steps = (
            tensors[f"{prefix}.{name}"] for name in ("keys", "codes", "mean", "steps")
        )
        codes = torch.stack([pairs // _LEVELS, pairs % _LEVELS], -1).flatten(1)
        return cls(keys, codes[:, : len(steps)], mean, steps)

    def _rows_of(self, keys: Tensor) -> Tensor:
        """Return each key's row, or -1."""
        ascending, rows = self._sorted_keys
        places = torch.searchsorted(ascending, keys).clamp(max=len(rows) - 1)
        return rows[places].where(ascending[places] == keys, -1)

    @cached_property
    def _sorted_keys(self) -> tuple[Tensor, Tensor]:
        return self.keys.sort()


def _keys(texts: Sequence[str]) -> Tensor:
    digests = (hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest() for text in texts)
    return torch.tensor([int.from_bytes(digest, signed=True) for digest in digests], dtype=torch.long)


def _round(vectors: Tensor, mean: Tensor, steps: Tensor) -> Tensor:
    levels = (vectors - mean) @ steps.T / steps.square().sum(1) + _MIDDLE
    return levels.round().clamp(0, _LEVELS - 1).to(torch.uint8)
