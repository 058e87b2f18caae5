"""The cached features of a scorer's images and captions, and the readings that heads make of them."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import torch

from ..backbones.backbone import Backbone
from ..backbones.caption_features import CaptionFeatures
from ..backbones.progress import Track
from ..scoring.heads import Readings, ScorerHeads
from .caption_cache import CaptionCache
from .feature_cache import DualEncoderFeatures
from .image_features import ImageFeatures

_CAPTIONS_AT_ONCE = 256


class ScorerFeatures(ImageFeatures):
    """In float32 unless asked, as the metrics are, so that every machine gives the same figures."""

    def __init__(
        self, backbone: Backbone, root: Path | None, device: str | None, track: Track, dtype: str = "float32"
    ) -> None:
        super().__init__(DualEncoderFeatures(backbone, root, device, dtype), track)
        self._captions = CaptionCache(backbone, root, device, dtype)

    def encode_captions(self, captions: Iterable[str]) -> None:
        missing = self._captions.missing(captions)
        for _ in self._track(self._captions.fill(missing), len(missing), "Captions"):
            pass
        self._captions.unload()

    def captions(self, captions: Iterable[str]) -> CaptionFeatures:
        return CaptionFeatures.stack([self._captions[caption] for caption in captions], self.device)

    @torch.no_grad()
    def read(self, heads: ScorerHeads, captions: Sequence[str]) -> Readings:
        starts = range(0, len(captions), _CAPTIONS_AT_ONCE)
        batches = [heads(self.captions(captions[start : start + _CAPTIONS_AT_ONCE])) for start in starts]
        return Readings(*map(torch.cat, zip(*batches, strict=True)))
