"""The patches of a frozen CLIP or SigLIP, taken from the same pass that embeds the image for the scorer."""

from typing import Self

import torch
from PIL import Image
from torch import Tensor, nn

from .backbone import Backbone
from .dual_encoder import DualEncoder
from .image_encoder import ImageEncoder

# The layers that are read, as fractions of the vision tower's depth. The last one knows what things are, and
# the earlier one keeps their colours and shapes. Trained projectors and cached features depend on these.
DEPTHS = (2 / 3, 1)


class PatchEncoder(ImageEncoder):
    def __init__(self, dual_encoder: DualEncoder) -> None:
        super().__init__()
        self.dual_encoder = dual_encoder

    @classmethod
    def load(cls, backbone: Backbone, dtype: torch.dtype = torch.float32) -> Self:
        return cls(DualEncoder.load(backbone, dtype))

    @property
    def shape(self) -> tuple[int, int]:
        """The patches, and the width of their layers side by side: (196, 1536) for SigLIP base."""
        vision = self.dual_encoder.model.vision_model
        return vision.embeddings.num_patches, len(DEPTHS) * vision.config.hidden_size

    def prepare(self, image: Image.Image) -> Tensor:
        return self.dual_encoder.prepare(image)

    def encode(self, pixels: Tensor) -> Tensor:
        return self.encode_and_embed(pixels)[0]

    def encode_and_embed(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Return the patches, in float32, and what `DualEncoder.embed_images` would return."""
        model = self.dual_encoder.model
        output = model.get_image_features(
            pixel_values=pixels.to(model.device, model.dtype), output_hidden_states=True
        )
        layers = (output.hidden_states[round(depth * (len(output.hidden_states) - 1))] for depth in DEPTHS)
        patches = (layer[:, -self.shape[0] :].float() for layer in layers)  # without CLIP's class token
        return (
            torch.cat([nn.functional.layer_norm(each, each.shape[-1:]) for each in patches], -1),
            nn.functional.normalize(output.pooler_output.float(), dim=-1),
        )
