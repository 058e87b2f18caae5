"""Caption images from the feature cache, so that no run or evaluation encodes one twice."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import torch
from torch import Tensor

from ..backbones.backbone import Backbone
from ..backbones.devices import name_of_dtype
from ..backbones.progress import Track
from ..decoders.base import Decoders
from ..modeling import Encoded, ImaginationModel
from ..selector import Caption
from ..settings import Settings
from .feature_cache import DualEncoderFeatures, FeatureCache, TowerFeatures, TowerPixels, TrunkFeatures
from .image_features import ImageFeatures


class CaptionerFeatures:
    """What the two backbones of `model` make of images, in the model's dtype."""

    def __init__(self, model: ImaginationModel, root: Path | None, device: str, track: Track) -> None:
        config, options = model.config, (root, device, name_of_dtype(model.dtype))
        kind: type[FeatureCache] = TrunkFeatures
        if config.decoder_kind == "paper":
            kind = TowerPixels if config.tower_config else TowerFeatures
        trunk = kind(Backbone(config.trunk, config.trunk_revision), *options)
        dual = DualEncoderFeatures(Backbone(config.dual_encoder, config.dual_encoder_revision), *options)
        self.trunk, self.dual_encoder = ImageFeatures(trunk, track), ImageFeatures(dual, track)
        self._model, self._track = model, track

    @torch.no_grad()
    def features(self, image: str) -> Tensor:
        """What the decoders read: `[tokens, width]`."""
        return as_features(self._model.decoders, self.trunk.images([image]))[0]

    def caption(self, images: Sequence[str], settings: Settings) -> Iterator[list[Caption]]:
        """Each of `images` must have been readable when it was encoded for the trunk."""
        self.dual_encoder.encode_images(images)
        captions = self._model.caption_encoded(self._read(images), settings)
        yield from self._track(captions, len(images), "Captioning")

    def _read(self, images: Iterable[str]) -> Iterator[Encoded]:
        for image in images:
            yield Encoded(self.features(image), self.dual_encoder.images([image])[0])


def as_features(decoders: Decoders, cached: Tensor) -> Tensor:
    """The cache holds features, but for a tower of the checkpoint's own it can hold only pixels."""
    return decoders.trunk.encode(cached) if decoders.config.tower_config else cached
