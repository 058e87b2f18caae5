"""How well a caption suits a picture, from 0 to 1."""

from collections.abc import Sequence

from torch import Tensor, nn

from .caption_features import plain_caption
from .configuration import ImaginationConfig
from .dual_encoder import DualEncoder

_TEXTS_AT_ONCE = 8


class CosineScorer(nn.Module):
    """The dual encoder's plain cosine, through the logistic map in the config."""

    def __init__(self, config: ImaginationConfig, encoder: DualEncoder) -> None:
        super().__init__()
        self.config = config
        self.encoder = encoder

    def forward(self, pixels: Tensor, captions: Sequence[str]) -> list[float]:
        """The score of each caption of one picture, `[3, size, size]`."""
        picture = self.encoder.embed_images(pixels[None])[0]
        captions = [plain_caption(caption) for caption in captions]
        distinct = list(dict.fromkeys(captions))
        scores: dict[str, float] = {}
        for start in range(0, len(distinct), _TEXTS_AT_ONCE):
            texts = distinct[start : start + _TEXTS_AT_ONCE]
            cosines = self.encoder.embed_texts(texts) @ picture
            logits = self.config.score_slope * (cosines - self.config.score_midpoint)
            scores.update(zip(texts, logits.sigmoid().tolist(), strict=True))
        return [scores[caption] for caption in captions]
