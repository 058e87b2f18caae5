"""How well a caption suits a picture, from 0 to 1."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from torch import Tensor, nn

from .caption_features import CaptionFeatures, plain_caption
from .configuration import ImaginationConfig
from .dual_encoder import DualEncoder
from .scorer_heads import ScorerHeads

_TEXTS_AT_ONCE = 8


class PictureScorer(nn.Module, ABC):
    def __init__(self, encoder: DualEncoder) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, pixels: Tensor, captions: Sequence[str]) -> list[float]:
        """The score of each caption of one picture, `[3, size, size]`."""
        return self.against(self.encoder.embed_images(pixels[None])[0], captions)

    def against(self, picture: Tensor, captions: Sequence[str]) -> list[float]:
        """The same, given the picture's embedding."""
        captions = [plain_caption(caption) for caption in captions]
        distinct = list(dict.fromkeys(captions))
        self.encoder.warn_of_long(distinct)
        scores: dict[str, float] = {}
        for start in range(0, len(distinct), _TEXTS_AT_ONCE):
            texts = distinct[start : start + _TEXTS_AT_ONCE]
            features = CaptionFeatures.stack(self.encoder.read_texts(texts), picture.device)
            scores.update(zip(texts, self._scores(picture, features).tolist(), strict=True))
        return [scores[caption] for caption in captions]

    @abstractmethod
    def _scores(self, picture: Tensor, captions: CaptionFeatures) -> Tensor: ...


class CosineScorer(PictureScorer):
    """The dual encoder's plain cosine, through the logistic map in the config."""

    def __init__(self, config: ImaginationConfig, encoder: DualEncoder) -> None:
        super().__init__(encoder)
        self.config = config

    def _scores(self, picture: Tensor, captions: CaptionFeatures) -> Tensor:
        cosines = captions.embedding @ picture
        return (self.config.score_slope * (cosines - self.config.score_midpoint)).sigmoid()


class HeadsScorer(PictureScorer):
    """CScorer."""

    def __init__(self, heads: ScorerHeads, encoder: DualEncoder) -> None:
        super().__init__(encoder)
        self.heads = heads

    def _scores(self, picture: Tensor, captions: CaptionFeatures) -> Tensor:
        return self.heads.score(self.heads(captions).against(picture).raw(self.heads.config.gamma))
