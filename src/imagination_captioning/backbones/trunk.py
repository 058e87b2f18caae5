"""The trunk is the frozen vision-language model that the captioner is built on.

It is SmolVLM or an Idefics3 model like it, loaded as an image encoder and a separate language model.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from transformers import AutoConfig, Idefics3ForConditionalGeneration, PreTrainedTokenizerFast

from .backbone import Backbone, quiet_loading
from .image_encoder import ImageEncoder
from .language_model import LanguageModel
from .linears import swap_linears
from .memory import load_stock


class TrunkEncoder(ImageEncoder):
    """The trunk's vision tower, and the connector that maps its patches to the language model's width."""

    def __init__(self, vision: Any, connector: Any) -> None:
        super().__init__()
        self.vision, self.connector = vision, connector
        swap_linears(self)
        self.requires_grad_(False).eval()

    @classmethod
    def load(cls, backbone: Backbone, dtype: torch.dtype = torch.float32) -> "TrunkEncoder":
        return load_trunk(backbone, dtype).image_encoder

    @property
    def shape(self) -> tuple[int, int]:
        """The tokens and their width: (64, 576) for SmolVLM-256M."""
        tokens = self.vision.embeddings.num_patches // self.connector.scale_factor**2
        return tokens, self.connector.modality_projection.proj.out_features

    def prepare(self, image: Image.Image) -> Tensor:
        """Resize the whole image to one square tile, without cropping, with values from -1 to 1."""
        size = self.vision.config.image_size
        tile = image.resize((size, size), Image.Resampling.LANCZOS)
        # Use numpy: on a prefetch thread, torch would start a second OpenMP thread pool and slow both down.
        return torch.from_numpy(np.asarray(tile, np.float32) / 127.5 - 1).permute(2, 0, 1)

    def encode(self, pixels: Tensor) -> Tensor:
        pixels = pixels.to(self.vision.post_layernorm.weight)
        # On a CPU one tile already fills the cores, and a batch would only multiply the memory.
        chunks = pixels.split(1) if pixels.is_cpu else [pixels]
        return torch.cat([self.connector(self.vision(chunk).last_hidden_state) for chunk in chunks])


class Trunk(NamedTuple):
    image_encoder: TrunkEncoder
    language_model: LanguageModel


def load_trunk(
    backbone: Backbone, dtype: torch.dtype = torch.float32, *, vision_layers: bool = True, **hub_options: Any
) -> Trunk:
    """Load both parts. Without `vision_layers`, the image encoder is only good for its `shape`."""
    folder = backbone.fetch(**hub_options)
    with quiet_loading():
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if config.model_type not in ("idefics3", "smolvlm"):
            raise ValueError(f"{backbone.name} is a {config.model_type} model, not an Idefics3 like SmolVLM.")
        if (kind := config.text_config.model_type) != "llama":
            raise ValueError(f"{backbone.name}: its language model is a {kind}, not a llama.")
        stock = load_stock(Idefics3ForConditionalGeneration, folder, dtype, vision_layers=vision_layers)
        tokenizer = PreTrainedTokenizerFast.from_pretrained(folder)
    language_model = LanguageModel(stock.model.text_model, stock.lm_head, tokenizer)
    return Trunk(TrunkEncoder(stock.model.vision_model, stock.model.connector), language_model)
