"""The functions with which a bank embeds the texts that it has no vectors for."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Self

import torch
from torch import Tensor

from ..backbones.batches import batched
from ..backbones.dual_encoder import DualEncoder
from ..backbones.progress import Track, untracked
from ..backbones.sentence_encoder import SentenceEncoder
from .vectors import Embed


class Embedders(NamedTuple):
    appearance: Embed  # the dual encoder's text side, whose vectors are compared with images
    meaning: Embed  # the sentence encoder, whose vectors are compared with other texts'

    @classmethod
    def of(
        cls, dual_encoder: DualEncoder, sentence_encoder: SentenceEncoder, track: Track = untracked
    ) -> Self:
        return cls(in_batches(dual_encoder, track), in_batches(sentence_encoder, track))


def in_batches(encoder: DualEncoder | SentenceEncoder, track: Track = untracked) -> Embed:
    return partial(_embed, encoder, track)


@torch.inference_mode()
def _embed(encoder: DualEncoder | SentenceEncoder, track: Track, texts: Sequence[str]) -> Tensor:
    size, name = (8, "Subjects") if isinstance(encoder, DualEncoder) else (64, "Phrases")
    batches = batched(track(texts, len(texts), name), size)
    return torch.cat([encoder.embed_texts(batch).cpu() for batch in batches])
