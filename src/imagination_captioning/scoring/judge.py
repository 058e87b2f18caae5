"""A judge scores how well captions suit images, from 0 to 1: prepare the images, then score captions.

The captioner, the `cscorer` metric and the reports all get their scores from one.
"""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from ..backbones.batches import batched
from ..backbones.caption_features import CaptionFeatures, plain_caption
from ..backbones.progress import Track, untracked
from ..text.words import WORD

_TEXTS_PER_IMAGE = 8  # in one batch of `score`
_PAIRS_AT_ONCE = 1024  # one caption may be paired with any number of images


class FeatureSource(Protocol):
    """A dual encoder, which takes images as pixels, or its cached features, which takes them as paths."""

    def embed_images(self, images: Any, /) -> Tensor: ...

    def caption_batches(self, texts: Sequence[str], batch_size: int) -> Iterator[CaptionFeatures]: ...


class Judge(nn.Module, ABC):
    def __init__(self, encoder: FeatureSource) -> None:
        super().__init__()
        self.encoder = encoder

    def prepare(self, images: Any) -> Tensor:
        """All that scoring needs of each image, computed once for all its captions: `[images, width]`."""
        return self.encoder.embed_images(images)

    def score(
        self, images: Sequence[Tensor] | Tensor, captions: Sequence[Sequence[str]]
    ) -> list[list[float]]:
        """The scores of each prepared image's own list of captions."""
        owners = [image for image, own in zip(images, captions, strict=True) for _ in own]
        texts = [text for own in captions for text in own]
        scores = iter(
            self.details(texts, owners.__getitem__, _TEXTS_PER_IMAGE * len(captions))["score"].tolist()
        )
        return [list(islice(scores, len(own))) for own in captions]

    def forward(self, pixels: Tensor, captions: Sequence[str]) -> list[float]:
        """Both steps for one image, `[3, size, size]`."""
        return self.score(self.prepare(pixels[None]), [captions])[0]

    @torch.inference_mode()
    def details(
        self,
        captions: Sequence[str],
        image_of: Callable[[int], Tensor],
        batch_size: int,
        track: Track = untracked,
    ) -> dict[str, Tensor]:
        """Each caption's "score" and the values that it is made from, as columns on the CPU.

        `image_of` returns the prepared image for a caption's index, so the images need not all be in memory.
        The last steps are computed in its dtype. Each distinct caption is encoded once.
        """
        indices: dict[str, list[int]] = defaultdict(list)
        for index, text in enumerate(map(plain_caption, captions)):
            if WORD.search(text):
                indices[text].append(index)
        columns = {
            name: torch.full((len(captions),), value, dtype=torch.float64)
            for name, value in self._details_without_words().items()
        }
        batches = zip(
            self.encoder.caption_batches(list(indices), batch_size),
            batched(indices.values(), batch_size),
            strict=True,
        )
        for features, groups in track(batches, math.ceil(len(indices) / batch_size), "Caption batches"):
            pairs = ((row, index) for row, group in enumerate(groups) for index in group)
            for chunk in batched(pairs, _PAIRS_AT_ONCE):
                rows, chosen = map(list, zip(*chunk, strict=True))
                for name, values in self._details(
                    features, rows, torch.stack([*map(image_of, chosen)])
                ).items():
                    columns[name][chosen] = values.cpu().double()
        return columns

    @abstractmethod
    def _details(self, captions: CaptionFeatures, rows: list[int], images: Tensor) -> dict[str, Tensor]:
        """The columns for pairs of one of these `rows` of the batch of captions, and one of `images`."""

    def _details_without_words(self) -> dict[str, float]:
        return {"score": 0.0}
