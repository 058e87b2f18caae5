"""The captioner's loss: Tran and Okatani (2022), section 5."""

import torch
from torch import Tensor, nn

from ..backbones.image_encoder import ImageEncoder
from ..decoders.base import IMAGINATIVE, LITERAL
from ..decoders.trained import Tokenized, TrainedDecoders


class CaptionLoss(nn.Module):
    """Cross entropy under teacher forcing. Each caption trains only the decoder of its own style."""

    def __init__(self, image_encoder: ImageEncoder, decoders: TrainedDecoders) -> None:
        super().__init__()
        self.image_encoder = image_encoder
        self.decoders = decoders

    def forward(self, cached: Tensor, images: list[Tokenized]) -> Tensor:
        """Return each decoder's loss, summed over its tokens: `[2]`."""
        pairs = [(decoder, token) for own in images for decoder, tokens in own for token in tokens]
        decoders, targets = torch.tensor(pairs, device=cached.device).T
        logits = self.decoders.read(self.image_encoder.from_cache(cached), images).float()
        losses = nn.functional.cross_entropy(logits, targets, reduction="none")
        return torch.stack([losses[decoders == each].sum() for each in (LITERAL, IMAGINATIVE)])


def count_tokens(images: list[Tokenized]) -> list[int]:
    """Count each decoder's target tokens."""
    return [
        sum(len(tokens) for own in images for decoder, tokens in own if decoder == each)
        for each in (LITERAL, IMAGINATIVE)
    ]
