"""The captioner's loss: Tran and Okatani (2022), section 5."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ..decoders.base import IMAGINATIVE, LITERAL
from ..decoders.trained import Tokenized, TrainedDecoders
from ..features.captioner_features import as_features
from ..text.similes import is_imaginative

MOST_TOKENS = 96  # of a caption; the rest is not learnt


class CaptionLoss(nn.Module):
    """Cross entropy under teacher forcing. A caption passes through its own decoder, and trains no other."""

    def __init__(self, decoders: TrainedDecoders) -> None:
        super().__init__()
        self.decoders = decoders

    def tokenize(self, captions: Sequence[str]) -> Tokenized:
        tokenize = self.decoders.vocabulary.tokenize
        return [
            (IMAGINATIVE if is_imaginative(caption) else LITERAL, tokenize(f" {caption}")[:MOST_TOKENS])
            for caption in captions
        ]

    def forward(self, cached: Tensor, images: list[Tokenized]) -> Tensor:
        """The sum over each decoder's tokens: `[2]`."""
        pairs = [(decoder, token) for own in images for decoder, tokens in own for token in tokens]
        decoders, targets = torch.tensor(pairs, device=cached.device).T
        logits = self.decoders.read(as_features(self.decoders, cached), images).float()
        losses = nn.functional.cross_entropy(logits, targets, reduction="none")
        return torch.stack([losses[decoders == each].sum() for each in (LITERAL, IMAGINATIVE)])


def count_tokens(images: list[Tokenized]) -> list[int]:
    """Each decoder's."""
    return [
        sum(len(tokens) for own in images for decoder, tokens in own if decoder == each)
        for each in (LITERAL, IMAGINATIVE)
    ]
