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

CAPTIONS_AT_ONCE = 256  # the batch size for reading cached captions


class ScorerFeatures(ImageFeatures):
    """Cached image and caption features. Like the metrics, it defaults to float32, so that machines agree."""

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
        """Return the embeddings of images that `encode_images` has encoded: `[images, width]`."""
        return self.images(paths)

    def caption_batches(self, texts: Sequence[str], batch_size: int) -> Iterator[CaptionFeatures]:
        """Return the features of `texts` in padded batches, after encoding any that are not cached."""
        self.encode_captions(texts)
        return map(self.captions, batched(texts, batch_size))
