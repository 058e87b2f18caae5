"""The paper's image encoder: the vision tower of a CLIP or SigLIP, with all its tokens."""

from typing import Any, Self

import torch
from PIL import Image
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel

from .backbone import Backbone
from .dual_encoder import DualEncoder
from .image_encoder import ImageEncoder


class Tower(ImageEncoder):
    def __init__(self, vision: nn.Module, processor: Any, is_pretrained: bool = True) -> None:
        super().__init__()
        self.vision: Any = vision
        self.processor = processor
        self.is_pretrained = is_pretrained

    @classmethod
    def load(cls, backbone: Backbone, dtype: torch.dtype = torch.float32) -> Self:
        return cls.of(DualEncoder.load(backbone, dtype))

    @classmethod
    def of(cls, encoder: DualEncoder) -> Self:
        """Wrap a dual encoder's vision tower, sharing its weights."""
        return cls(encoder.model.vision_model, encoder.processor)

    @property
    def shape(self) -> tuple[int, int]:
        """The tokens and their width: (197, 768) for CLIP ViT-B/16, and (196, 768) for SigLIP base."""
        return self.vision.embeddings.num_positions, self.vision.config.hidden_size

    @property
    def trainable(self) -> nn.Module | None:
        return None if self.is_pretrained else self.vision

    def prepare(self, image: Image.Image) -> Tensor:
        return self.processor(image, return_tensors="pt")["pixel_values"][0]

    def encode(self, pixels: Tensor) -> Tensor:
        """Return the states of all tokens, after the last layer norm."""
        states = self.vision(pixels.to(self.vision.device, self.vision.dtype)).last_hidden_state
        is_clip = self.vision.config.model_type == "clip_vision_model"  # CLIP norms only its class token
        return self.vision.post_layernorm(states) if is_clip else states

    def from_cache(self, cached: Tensor) -> Tensor:
        return cached if self.is_pretrained else self.encode(cached)

    def blueprint(self) -> dict[str, Any]:
        """Return the config for `empty_vision`, without SigLIP's pooling head, which gets no gradient."""
        fields = self.vision.config.to_dict() | {"vision_use_head": False, "dtype": "float32"}
        return {name: value for name, value in fields.items() if not name.startswith("_")}


def empty_vision(blueprint: dict[str, Any]) -> nn.Module:
    """Build a vision tower from its config, ready for a checkpoint's fine-tuned weights to be loaded."""
    if blueprint.get("model_type") not in ("clip_vision_model", "siglip_vision_model"):
        raise ValueError(f"tower_config describes a {blueprint.get('model_type')} model, not CLIP or SigLIP.")
    try:
        return AutoModel.from_config(AutoConfig.for_model(**blueprint), trust_remote_code=False)
    except Exception as error:  # transformers raises many kinds, depending on the field
        raise ValueError(f"tower_config is not valid ({error!r:.200}). Correct it in config.json.") from error
