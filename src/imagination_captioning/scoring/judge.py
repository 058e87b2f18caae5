"""How well a caption suits an image, from 0 to 1."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import chain

import torch
from torch import Tensor, nn

from ..backbones.batches import batched
from ..backbones.caption_features import CaptionFeatures, plain_caption
from ..backbones.dual_encoder import DualEncoder
from ..configuration import ImaginationConfig
from .heads import ScorerHeads

_TEXTS_AT_ONCE = 8  # for each image


class ImageScorer(nn.Module, ABC):
    def __init__(self, encoder: DualEncoder) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, pixels: Tensor, captions: Sequence[str]) -> list[float]:
        """The score of each caption of one image, `[3, size, size]`."""
        return self.against(self.encoder.embed_images(pixels[None]), [captions])[0]

    def against(
        self, images: Sequence[Tensor] | Tensor, captions: Sequence[Sequence[str]]
    ) -> list[list[float]]:
        """The same for several images, given their embeddings."""
        pairs = [[(number, plain_caption(text)) for text in own] for number, own in enumerate(captions)]
        distinct = list(dict.fromkeys(chain.from_iterable(pairs)))
        self.encoder.warn_of_long([text for _, text in distinct])
        scores: dict[tuple[int, str], float] = {}
        for part in batched(distinct, _TEXTS_AT_ONCE * len(captions)):
            embeddings = torch.stack([images[number] for number, _ in part])
            features = CaptionFeatures.stack(
                self.encoder.read_texts([text for _, text in part]), embeddings.device
            )
            scores.update(zip(part, self._scores(embeddings, features).tolist(), strict=True))
        return [[scores[pair] for pair in own] for own in pairs]

    @abstractmethod
    def _scores(self, images: Tensor, captions: CaptionFeatures) -> Tensor:
        """Of each caption, with the image in the same row."""


class CosineScorer(ImageScorer):
    """The dual encoder's plain cosine, through the logistic map in the config."""

    def __init__(self, config: ImaginationConfig, encoder: DualEncoder) -> None:
        super().__init__(encoder)
        self.config = config

    def _scores(self, images: Tensor, captions: CaptionFeatures) -> Tensor:
        cosines = (captions.embedding * images).sum(-1)
        return (self.config.score_slope * (cosines - self.config.score_midpoint)).sigmoid()


class HeadsScorer(ImageScorer):
    """CScorer."""

    def __init__(self, heads: ScorerHeads, encoder: DualEncoder) -> None:
        super().__init__(encoder)
        self.heads = heads

    def _scores(self, images: Tensor, captions: CaptionFeatures) -> Tensor:
        return self.heads.score(self.heads(captions).against(images).raw(self.heads.config.gamma))
