"""The trunk's frozen language model, with its tokenizer and its chat format."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedTokenizerFast, ProcessorMixin

from .linears import FrozenLinear
from .llama import Llama

# SmolVLM's chat format for an image in one tile. The image comes first, so every prompt shares its prefix.
_BEFORE_IMAGE = "<|im_start|>User:<fake_token_around_image><global-img>"
_AFTER_IMAGE = "<fake_token_around_image>"
_END_OF_TURN = "<end_of_utterance>"
# A chat of one image and one prompt, and what SmolVLM's template makes of it.
_CHAT: Any = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": "PROMPT"}]}]
_WRITTEN_CHAT = "<|im_start|>User:<image>PROMPT<end_of_utterance>\nAssistant:"


class LanguageModel(nn.Module):
    def __init__(self, stock: Any, head: nn.Linear, tokenizer: PreTrainedTokenizerFast) -> None:
        super().__init__()
        self.llama = Llama(stock)
        self.head = FrozenLinear(head)
        self.tokenizer = tokenizer
        self.end_token: int = self.tokenize(_END_OF_TURN, as_text=False)[0]
        self.requires_grad_(False).eval()

    def check_chat_format(self, name: str) -> None:
        """Raise if the trunk called `name` was trained on another chat format than the one that we write."""
        processor, _ = ProcessorMixin.get_processor_dict(self.tokenizer.name_or_path)
        written: Any = _WRITTEN_CHAT  # a base model has no template, and only needs the end token
        if template := processor.get("chat_template") or self.tokenizer.chat_template:
            written = self.tokenizer.apply_chat_template(
                _CHAT, chat_template=template, add_generation_prompt=True, tokenize=False
            )
        if written != _WRITTEN_CHAT or len(self.tokenize(_END_OF_TURN, as_text=False)) != 1:
            raise ValueError(f"{name}: its chat format is not SmolVLM's, which is the only one supported.")

    def prefix(self, features: Tensor, instruction: Sequence[int]) -> Tensor:
        """Embed each image in its chat markup, followed by `instruction`: `[images, length, width]`."""
        opening, closing = (self.tokenize(each, as_text=False) for each in (_BEFORE_IMAGE, _AFTER_IMAGE))
        before, after = (
            self.embed(torch.tensor(tokens)).expand(len(features), -1, -1)
            for tokens in (opening, [*closing, *instruction])
        )
        return torch.cat([before, features.to(before), after], dim=1)

    def instruction(self, prompt: str) -> list[int]:
        """Return the tokens that come between the image's prefix and the model's answer to `prompt`."""
        return self.tokenize(prompt) + self.tokenize(f"{_END_OF_TURN}\nAssistant:", as_text=False)

    def embed(self, tokens: Tensor) -> Tensor:
        like = self.llama.norm.weight
        return self.llama.embed_tokens(tokens.to(like.device)).to(like.dtype)

    def tokenize(self, text: str, as_text: bool = True) -> list[int]:
        """Tokenize `text`. With `as_text`, a user's "<image>" is plain text rather than a special token."""
        return self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=as_text)
