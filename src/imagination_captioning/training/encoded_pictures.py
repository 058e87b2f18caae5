"""Caption pictures from the feature cache, so that no run or evaluation encodes one twice."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..backbones import Backbone
from ..modeling import Encoded, ImaginationModel
from ..progress import Track
from ..selector import Caption
from ..settings import Settings
from .feature_cache import DualEncoderFeatures, TrunkFeatures
from .picture_features import PictureFeatures


class EncodedPictures:
    """What the two backbones of `model` make of pictures."""

    def __init__(self, model: ImaginationModel, root: Path | None, device: str, track: Track) -> None:
        config = model.config
        trunk = TrunkFeatures(Backbone(config.trunk, config.trunk_revision), root, device)
        dual = DualEncoderFeatures(Backbone(config.dual_encoder, config.dual_encoder_revision), root, device)
        self.trunk, self.dual_encoder = PictureFeatures(trunk, track), PictureFeatures(dual, track)
        self._model, self._track = model, track

    def caption(self, pictures: Sequence[str], settings: Settings) -> Iterator[list[Caption]]:
        """Each of `pictures` must have been readable when it was encoded for the trunk."""
        self.dual_encoder.encode_pictures(pictures)
        captions = self._model.caption_encoded(self._read(pictures), settings)
        yield from self._track(captions, len(pictures), "Captioning")

    def _read(self, pictures: Iterable[str]) -> Iterator[Encoded]:
        for picture in pictures:
            yield Encoded(self.trunk.pictures([picture])[0], self.dual_encoder.pictures([picture])[0])
