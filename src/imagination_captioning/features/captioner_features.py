"""Caption pictures from the feature cache, so that no run or evaluation encodes one twice."""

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
from .image_features import PictureFeatures


class EncodedPictures:
    """What the two backbones of `model` make of pictures, in the model's dtype."""

    def __init__(self, model: ImaginationModel, root: Path | None, device: str, track: Track) -> None:
        config, options = model.config, (root, device, name_of_dtype(model.dtype))
        kind: type[FeatureCache] = TrunkFeatures
        if config.decoder_kind == "paper":
            kind = TowerPixels if config.tower_config else TowerFeatures
        trunk = kind(Backbone(config.trunk, config.trunk_revision), *options)
        dual = DualEncoderFeatures(Backbone(config.dual_encoder, config.dual_encoder_revision), *options)
        self.trunk, self.dual_encoder = PictureFeatures(trunk, track), PictureFeatures(dual, track)
        self._model, self._track = model, track

    @torch.no_grad()
    def features(self, picture: str) -> Tensor:
        """What the decoders read: `[tokens, width]`."""
        return as_features(self._model.decoders, self.trunk.pictures([picture]))[0]

    def caption(self, pictures: Sequence[str], settings: Settings) -> Iterator[list[Caption]]:
        """Each of `pictures` must have been readable when it was encoded for the trunk."""
        self.dual_encoder.encode_pictures(pictures)
        captions = self._model.caption_encoded(self._read(pictures), settings)
        yield from self._track(captions, len(pictures), "Captioning")

    def _read(self, pictures: Iterable[str]) -> Iterator[Encoded]:
        for picture in pictures:
            yield Encoded(self.features(picture), self.dual_encoder.pictures([picture])[0])


def as_features(decoders: Decoders, cached: Tensor) -> Tensor:
    """The cache holds features, but for a tower of the checkpoint's own it can hold only pixels."""
    return decoders.trunk.encode(cached) if decoders.config.tower_config else cached
