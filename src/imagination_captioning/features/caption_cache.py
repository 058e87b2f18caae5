"""The dual encoder's features of each caption, computed once and stored next to the image features."""

import hashlib
from collections.abc import Iterable, Iterator

import torch

from ..backbones.batches import batched
from ..backbones.caption_features import CaptionFeatures, plain_caption
from ..backbones.dual_encoder import DualEncoder
from .feature_cache import FeatureFiles


class CaptionCache(FeatureFiles):
    """`CaptionFeatures` by caption. Captions that differ only in case or a final full stop share a file."""

    KIND = "captions"
    MODEL = DualEncoder
    MAIN_TENSOR = "embedding"

    def __getitem__(self, caption: str) -> CaptionFeatures:
        return CaptionFeatures(**self._read(_key(plain_caption(caption))))

    def missing(self, captions: Iterable[str]) -> list[str]:
        """Return the distinct normalised captions that are not cached yet."""
        return [text for text in dict.fromkeys(map(plain_caption, captions)) if _key(text) not in self]

    def fill(self, texts: list[str]) -> Iterator[str]:
        """Encode the texts that `missing` returned, and yield each one once it is on disk."""
        batch_size = 8 if self.device.type == "cpu" else 256
        if texts:
            self._model.warn_of_long(texts)
        for batch in batched(texts, batch_size):
            # Rounding depends on a batch's shape, so pad to a fixed one: a resumed run then gets identical
            # features.
            with torch.inference_mode():
                encoded = self._model.read_texts(batch + [""] * (batch_size - len(batch)))
            for text, (embedding, states, roles) in zip(batch, encoded, strict=False):
                features = CaptionFeatures(embedding.cpu(), states.to("cpu", torch.float16), roles)
                self._write(_key(text), features._asdict())
                yield text


def _key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
