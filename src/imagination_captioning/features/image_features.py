"""One backbone's cached image features, looked up by image path."""

import hashlib
import json
import warnings
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

from ..backbones.progress import Track
from .feature_cache import FeatureCache


class ImageFeatures:
    """Reads features from disk on demand, so memory use does not grow with the dataset."""

    def __init__(self, cache: FeatureCache, track: Track, view: int = 0) -> None:
        self._images, self._view = cache, view
        self._track = track
        self._errors: dict[str, str] = {}
        self.keys: dict[str, str] = {}  # the cache key of each readable image, by path
        self.backbone, self.device = cache.backbone, cache.device
        self.commit = cache.commit

    def encode_images(self, images: Iterable[str], *, warn: bool = True) -> None:
        """Encode any uncached images. An unreadable one gets a warning, and no entry in `keys`."""
        new = [path for path in dict.fromkeys(images) if path not in self.keys and path not in self._errors]
        for outcome in self._track(self._images.fill(new, view=self._view), len(new), "Pictures"):
            if not outcome.error:
                self.keys[outcome.image] = outcome.key
            elif warn:
                self._errors[outcome.image] = outcome.error
                warnings.warn(f"skipped {outcome.error}", stacklevel=1)
        self._images.unload()

    def digest(self, examples: Iterable[tuple[str, Sequence[str | None]]]) -> str:
        """Hash images and their captions. It uses the images' content, not paths, so the data can move."""
        digest = hashlib.sha256(self.commit.encode())
        for image, captions in examples:
            digest.update(json.dumps([self.keys[image], *captions]).encode())
        return digest.hexdigest()[:16]

    def images(self, paths: Iterable[str]) -> Tensor:
        """Return the images' stacked features: `[images, ...]`."""
        return torch.stack([self._images[self.keys[path]] for path in paths]).to(self.device)
