"""The base class of the judges, which score how well captions fit images, from 0 to 1.

Call `prepare` on the images, then `score` on their captions. The captioner, the `cscorer` metric and the
reports all get their scores from a judge.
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

_TEXTS_PER_IMAGE = 8  # `score` encodes this many texts per image in one batch
_PAIRS_AT_ONCE = 1024  # bounds memory, since one caption may be paired with any number of images


class FeatureSource(Protocol):
    """A dual encoder, which takes images as pixels, or a cache of its features, which takes them as paths."""

    def embed_images(self, images: Any, /) -> Tensor: ...

    def caption_batches(self, texts: Sequence[str], batch_size: int) -> Iterator[CaptionFeatures]: ...


class Judge(nn.Module, ABC):
    def __init__(self, encoder: FeatureSource) -> None:
        super().__init__()
        self.encoder = encoder

    def prepare(self, images: Any) -> Tensor:
        """Return the image embeddings, `[images, width]`, which can be reused for any number of captions."""
        return self.encoder.embed_images(images)

    def score(
        self, images: Sequence[Tensor] | Tensor, captions: Sequence[Sequence[str]]
    ) -> list[list[float]]:
        """Score each list of `captions` against the prepared image at the same index."""
        owners = [image for image, own in zip(images, captions, strict=True) for _ in own]
        texts = [text for own in captions for text in own]
        if not texts:
            return [[] for _ in captions]
        scores = iter(
            self.details(texts, owners.__getitem__, _TEXTS_PER_IMAGE * len(captions))["score"].tolist()
        )
        return [list(islice(scores, len(own))) for own in captions]

    def forward(self, pixels: Tensor, captions: Sequence[str]) -> list[float]:
        """Prepare one image, `[3, size, size]`, and score `captions` against it."""
        return self.score(self.prepare(pixels[None]), [captions])[0]

    @abstractmethod
    def details(
        self,
        captions: Sequence[str],
        image_of: Callable[[int], Tensor],
        batch_size: int,
        track: Track = untracked,
    ) -> dict[str, Tensor]:
        """Return each caption's "score" and the values that it is computed from, as columns on the CPU.

        `image_of` returns the prepared image for a caption's index, so the images need not all be in memory.
        """


class WholeCaptionJudge(Judge):
    """A judge that reads each caption whole, with the dual encoder."""

    @torch.inference_mode()
    def details(
        self,
        captions: Sequence[str],
        image_of: Callable[[int], Tensor],
        batch_size: int,
        track: Track = untracked,
    ) -> dict[str, Tensor]:
        """Encode each distinct caption once. The final arithmetic uses the dtype of the images."""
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
        """Return the columns for a batch of pairs, where pair i is caption `rows[i]` with `images[i]`."""

    def _details_without_words(self) -> dict[str, float]:
        """Return each column's value for a caption that contains no words."""
        return {"score": 0.0}


def beside(images: Tensor, features: Tensor) -> Tensor:
    """Move `features` to the images' device, and only then to their dtype, since MPS has no float64."""
    return features.to(images.device).to(images.dtype)
