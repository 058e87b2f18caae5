"""One backbone's cached features of a job's pictures, by path."""

import hashlib
import json
import warnings
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

from ..backbones.progress import Track
from .feature_cache import FeatureCache


class PictureFeatures:
    """Everything is read from disk when it is wanted, so memory does not grow with the dataset."""

    def __init__(self, cache: FeatureCache, track: Track) -> None:
        self._pictures = cache
        self._track = track
        self._errors: dict[str, str] = {}
        self.keys: dict[str, str] = {}  # of each picture that could be read
        self.backbone, self.device = cache.backbone, cache.device
        self.commit = cache.commit

    def encode_pictures(self, pictures: Iterable[str], *, warn: bool = True) -> None:
        """A picture that cannot be read gets no key, and a warning."""
        new = [path for path in dict.fromkeys(pictures) if path not in self.keys and path not in self._errors]
        for outcome in self._track(self._pictures.fill(new), len(new), "Pictures"):
            if not outcome.error:
                self.keys[outcome.picture] = outcome.key
            elif warn:
                self._errors[outcome.picture] = outcome.error
                warnings.warn(f"skipped {outcome.error}", stacklevel=1)
        self._pictures.unload()

    def digest(self, examples: Iterable[tuple[str, Sequence[str | None]]]) -> str:
        """Of pictures and their captions. It takes in content and not paths, so that the data may move."""
        digest = hashlib.sha256(self.commit.encode())
        for picture, captions in examples:
            digest.update(json.dumps([self.keys[picture], *captions]).encode())
        return digest.hexdigest()[:16]

    def pictures(self, paths: Iterable[str]) -> Tensor:
        """`[pictures, ...]`."""
        return torch.stack([self._pictures[self.keys[path]] for path in paths]).to(self.device)
