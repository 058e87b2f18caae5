"""The interface of an image encoder, which turns an image into the tokens that the decoders attend to."""

from abc import ABC, abstractmethod
from typing import Self

import torch
from PIL import Image
from torch import Tensor, nn

from .backbone import Backbone


class ImageEncoder(nn.Module, ABC):
    # False if the weights come from our checkpoint. Features must not then be cached under a backbone's name.
    is_pretrained = True

    @classmethod
    @abstractmethod
    def load(cls, backbone: Backbone, dtype: torch.dtype = torch.float32) -> Self: ...

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """The number of tokens in an encoded image, and their width."""

    @abstractmethod
    def prepare(self, image: Image.Image) -> Tensor:
        """Resize and normalise an RGB image: `[3, size, size]`. It may be called on another thread."""

    @abstractmethod
    def encode(self, pixels: Tensor) -> Tensor:
        """Encode `[images, 3, size, size]` pixels as `[images, tokens, width]` features."""
