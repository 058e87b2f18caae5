"""Caption images from their cached features, so that training and evaluation encode each image only once."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import torch
from torch import Tensor

from ..backbones.devices import name_of_dtype
from ..backbones.image_encoder import ImageEncoder
from ..backbones.progress import Track
from ..modeling import Encoded, ImaginationModel
from ..selector import Caption
from ..settings import Settings
from .feature_cache import DualEncoderFeatures, FeatureCache, TowerFeatures, TowerPixels, TrunkFeatures
from .image_features import ImageFeatures

# The cache for each (image encoder class, whether it is pretrained). If we train the encoder, its output
# changes, so only its input is cached.
_CACHES: dict[tuple[type, bool], type[FeatureCache]] = {
    (TrunkFeatures.MODEL, True): TrunkFeatures,
    (TowerFeatures.MODEL, True): TowerFeatures,
    (TowerPixels.MODEL, False): TowerPixels,
}


class CaptionerFeatures:
    """The cached output of both of a model's encoders, computed in the model's dtype."""

    def __init__(self, model: ImaginationModel, root: Path | None, device: str, track: Track) -> None:
        config, options = model.config, (root, device, name_of_dtype(model.dtype))
        cache = _CACHES[type(model.image_encoder), model.image_encoder.is_pretrained]
        self.trunk = ImageFeatures(cache(config.trunk_backbone, *options), track)
        self.dual_encoder = ImageFeatures(DualEncoderFeatures(config.dual_encoder_backbone, *options), track)
        self._model, self._track = model, track

    @torch.no_grad()
    def features(self, image: str) -> Tensor:
        """Return the image features that the decoders read: `[tokens, width]`."""
        return as_features(self._model.image_encoder, self.trunk.images([image]))[0]

    def caption(self, images: Sequence[str], settings: Settings) -> Iterator[list[Caption]]:
        """Caption images that `trunk.encode_images` has already encoded."""
        self.dual_encoder.encode_images(images)
        captions = self._model.caption_encoded(self._read(images), settings)
        yield from self._track(captions, len(images), "Captioning")

    def _read(self, images: Iterable[str]) -> Iterator[Encoded]:
        for image in images:
            yield Encoded(self.features(image), self.dual_encoder.images([image])[0])


def as_features(encoder: ImageEncoder, cached: Tensor) -> Tensor:
    """Return the encoder's output. The cache has that, or just the pixels if the encoder is trained."""
    return cached if encoder.is_pretrained else encoder.encode(cached)
