"""An image encoder that reuses the scorer's backbone, so that an image is encoded only once.

A projector maps the backbone's patches to tokens like those of the trunk's own vision tower, which the
language model was trained to read. training/distillation.py fits it.
"""

import math

import torch
from PIL import Image
from torch import Tensor, nn

from .dual_encoder import DualEncoder
from .image_encoder import ImageEncoder
from .patches import DEPTHS, PatchEncoder

_BLOCK = 2  # each token reads a square of this many patches on a side


class Projector(nn.Module):
    """A linear map from each token's block of patches, with a bias for each place in the grid of tokens."""

    def __init__(self, patch_width: int, tokens: int, width: int) -> None:
        super().__init__()
        inputs = (1 + _BLOCK**2) * patch_width // len(DEPTHS)
        self.weight = nn.Parameter(torch.zeros(width, inputs))
        self.places = nn.Parameter(torch.zeros(tokens, width))

    def forward(self, patches: Tensor) -> Tensor:
        """Map `[images, patches, patch width]` to `[images, tokens, width]`."""
        return self.blocks(patches) @ self.weight.T + self.places

    def blocks(self, patches: Tensor) -> Tensor:
        """Return each token's input: the earlier layer's mean over its block, and the last layer in full."""
        side = math.isqrt(patches.shape[1])
        grid = patches.to(self.weight).unflatten(1, (side, side)).movedim(-1, 1)
        resized = nn.functional.interpolate(grid, _BLOCK * math.isqrt(len(self.places)), mode="bilinear")
        earlier, last = resized.chunk(len(DEPTHS), 1)
        parts = nn.functional.avg_pool2d(earlier, _BLOCK), nn.functional.pixel_unshuffle(last, _BLOCK)
        return torch.cat(parts, 1).flatten(2).mT


class ProjectedEncoder(ImageEncoder):
    def __init__(self, patches: PatchEncoder, projector: Projector) -> None:
        super().__init__()
        self.patches, self.projector = patches, projector

    @property
    def shape(self) -> tuple[int, int]:
        tokens, width = self.projector.places.shape
        return tokens, width

    @property
    def trainable(self) -> nn.Module:
        return self.projector

    def prepare(self, image: Image.Image) -> Tensor:
        return self.patches.prepare(image)

    def encode(self, pixels: Tensor) -> Tensor:
        return self.projector(self.patches.encode(pixels))

    def encode_beside(self, pixels: Tensor, dual_encoder: DualEncoder) -> tuple[Tensor, Tensor | None]:
        patches, embeddings = self.patches.encode_and_embed(pixels)
        return self.projector(patches), embeddings if dual_encoder is self.patches.dual_encoder else None

    def from_cache(self, cached: Tensor) -> Tensor:
        return self.projector(cached)
