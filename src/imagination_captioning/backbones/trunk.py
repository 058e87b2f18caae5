"""The frozen vision-language model under both decoders: SmolVLM, or another of the Idefics3 family."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from transformers import Idefics3ForConditionalGeneration, PreTrainedTokenizerFast

from .backbone import Backbone, quiet_loading
from .linears import FrozenLinear, swap_linears
from .llama import Language
from .memory import load_stock

# SmolVLM's chat format for an image in one tile. The image comes first, so every prompt shares its prefix.
_BEFORE_IMAGE = "<|im_start|>User:<fake_token_around_image><global-img>"
_AFTER_IMAGE = "<fake_token_around_image>"
_END_OF_TURN = "<end_of_utterance>"


class Trunk(nn.Module):
    def __init__(self, model: Idefics3ForConditionalGeneration, tokenizer: PreTrainedTokenizerFast) -> None:
        super().__init__()
        self.vision = model.model.vision_model
        self.connector = model.model.connector
        self.language = Language(model.model.text_model)
        self.head = FrozenLinear(model.lm_head)
        for part in (self.vision, self.connector):
            swap_linears(part)
        self.tokenizer = tokenizer
        self.tile_size: int = self.vision.config.image_size
        self.end_token: int = self.tokenize(_END_OF_TURN, as_text=False)[0]
        self.requires_grad_(False).eval()

    @classmethod
    def load(cls, backbone: Backbone, dtype: torch.dtype = torch.float32, **hub_options: Any) -> Self:
        folder = backbone.fetch(**hub_options)
        with quiet_loading():
            model = load_stock(Idefics3ForConditionalGeneration, folder, dtype)
            if (kind := model.config.text_config.model_type) != "llama":
                raise ValueError(f"{backbone.name}: its language model is a {kind}, not a llama.")
            return cls(model, PreTrainedTokenizerFast.from_pretrained(folder))

    def prepare(self, image: Image.Image) -> Tensor:
        """An RGB image squashed into one tile: `[3, size, size]`, from -1 to 1."""
        tile = image.resize((self.tile_size, self.tile_size), Image.Resampling.LANCZOS)
        # In numpy, since on a thread of its own torch would start a second OpenMP team, which slows both.
        return torch.from_numpy(np.asarray(tile, np.float32) / 127.5 - 1).permute(2, 0, 1)

    def encode(self, pixels: Tensor) -> Tensor:
        """`[images, 3, size, size]` to `[images, tokens, width]`: 64 by 576 for SmolVLM-256M."""
        pixels = pixels.to(self.language.norm.weight)
        # On a CPU one tile already fills the cores, and a batch would only multiply the memory.
        chunks = pixels.split(1) if pixels.is_cpu else [pixels]
        return torch.cat([self.connector(self.vision(chunk).last_hidden_state) for chunk in chunks])

    def prefix(self, features: Tensor, instruction: Sequence[int]) -> Tensor:
        """Encoded images in their chat markup, and then `instruction`: `[images, length, width]`."""
        opening, closing = (self.tokenize(each, as_text=False) for each in (_BEFORE_IMAGE, _AFTER_IMAGE))
        before, after = (
            self.embed(torch.tensor(tokens)).expand(len(features), -1, -1)
            for tokens in (opening, [*closing, *instruction])
        )
        return torch.cat([before, features.to(before), after], dim=1)

    def instruction(self, prompt: str) -> list[int]:
        """The tokens between the image's prefix and the answer to `prompt`."""
        return self.tokenize(prompt) + self.tokenize(f"{_END_OF_TURN}\nAssistant:", as_text=False)

    def embed(self, tokens: Tensor) -> Tensor:
        like = self.language.norm.weight
        return self.language.embed_tokens(tokens.to(like.device)).to(like.dtype)

    def tokenize(self, text: str, as_text: bool = True) -> list[int]:
        """With `as_text`, something like "<image>" in a user's words is spelt out rather than obeyed."""
        return self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=as_text)
