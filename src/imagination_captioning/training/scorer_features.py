"""The cached features of a scorer's pictures and captions, and the readings that heads make of them."""

import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

import torch
from torch import Tensor

from ..backbones import Backbone
from ..caption_features import CaptionFeatures
from ..progress import Track
from ..scorer_heads import Readings, ScorerHeads
from .caption_cache import CaptionCache
from .feature_cache import DualEncoderFeatures

_CAPTIONS_AT_ONCE = 256


class ScorerFeatures:
    """Everything is read from disk when it is wanted, so memory does not grow with the dataset."""

    def __init__(self, backbone: Backbone, root: Path | None, device: str | None, track: Track) -> None:
        self._pictures = DualEncoderFeatures(backbone, root, device)
        self._captions = CaptionCache(backbone, root, device)
        self._track = track
        self._errors: dict[str, str] = {}
        self.keys: dict[str, str] = {}  # of each picture that could be read
        self.backbone, self.device = self._pictures.backbone, self._pictures.device
        self.commit = self._pictures.folder.name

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

    def encode_captions(self, captions: Iterable[str]) -> None:
        missing = self._captions.missing(captions)
        for _ in self._track(self._captions.fill(missing), len(missing), "Captions"):
            pass
        self._captions.unload()

    def pictures(self, paths: Iterable[str]) -> Tensor:
        """`[pictures, width]`."""
        return torch.stack([self._pictures[self.keys[path]] for path in paths]).to(self.device)

    def captions(self, captions: Iterable[str]) -> CaptionFeatures:
        return CaptionFeatures.stack([self._captions[caption] for caption in captions], self.device)

    @torch.no_grad()
    def read(self, heads: ScorerHeads, captions: Sequence[str]) -> Readings:
        starts = range(0, len(captions), _CAPTIONS_AT_ONCE)
        batches = [heads(self.captions(captions[start : start + _CAPTIONS_AT_ONCE])) for start in starts]
        return Readings(*map(torch.cat, zip(*batches, strict=True)))
