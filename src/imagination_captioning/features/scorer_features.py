"""The cached features of images and captions, which a judge can read in place of a dual encoder."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from torch import Tensor

from ..backbones.backbone import Backbone
from ..backbones.batches import batched
from ..backbones.caption_features import CaptionFeatures
from ..backbones.progress import Track
from .caption_cache import CaptionCache
from .feature_cache import DualEncoderFeatures
from .image_features import ImageFeatures

CAPTIONS_AT_ONCE = 256  # a batch of cached captions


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

    def embed_images(self, paths: Iterable[str]) -> Tensor:
        """The embeddings of images that `encode_images` has read: `[images, width]`."""
        return self.images(paths)

    def caption_batches(self, texts: Sequence[str], batch_size: int) -> Iterator[CaptionFeatures]:
        """The features of `texts`, in padded batches. Those that the cache lacks are encoded first."""
        self.encode_captions(texts)
        return map(self.captions, batched(texts, batch_size))
