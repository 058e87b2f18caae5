"""The interface of an image encoder, which turns an image into the tokens that the decoders attend to."""

from abc import ABC, abstractmethod

from PIL import Image
from torch import Tensor, nn

from .dual_encoder import DualEncoder


class ImageEncoder(nn.Module, ABC):
    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """The number of tokens in an encoded image, and their width."""

    @property
    def trainable(self) -> nn.Module | None:
        """The part whose weights come from our checkpoint, if any. The feature cache holds its input."""
        return None

    @abstractmethod
    def prepare(self, image: Image.Image) -> Tensor:
        """Resize and normalise an RGB image: `[3, size, size]`. It may be called on another thread."""

    @abstractmethod
    def encode(self, pixels: Tensor) -> Tensor:
        """Encode `[images, 3, size, size]` pixels as `[images, tokens, width]` features."""

    def encode_beside(self, pixels: Tensor, dual_encoder: DualEncoder) -> tuple[Tensor, Tensor | None]:
        """Return the features, and `dual_encoder`'s embeddings too if the same pass has computed them."""
        return self.encode(pixels), None

    def from_cache(self, cached: Tensor) -> Tensor:
        """Return the features, given what the feature cache holds for the images."""
        return cached
