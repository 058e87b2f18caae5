"""A frozen sentence encoder, which tells how close two phrases are in meaning.

It is some 80 times cheaper per phrase than SigLIP's text encoder, which pads every text to 64 tokens.
"""

from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers import MODEL_MAPPING, AutoConfig, PreTrainedModel, PreTrainedTokenizerFast

from .backbone import Backbone, quiet_loading
from .linears import swap_linears
from .memory import load_stock

_MAX_TOKENS = 64


class SentenceEncoder(nn.Module):
    def __init__(self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerFast) -> None:
        super().__init__()
        self.model, self.tokenizer = model, tokenizer
        swap_linears(model)
        self.requires_grad_(False).eval()

    @classmethod
    def load(cls, backbone: Backbone, **hub_options: Any) -> Self:
        folder = backbone.fetch(**hub_options)
        with quiet_loading():
            config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
            model = load_stock(MODEL_MAPPING[type(config)], folder, torch.float32)
            return cls(model, PreTrainedTokenizerFast.from_pretrained(folder))

    def embed_texts(self, texts: Sequence[str]) -> Tensor:
        """Return the mean of each text's token states, as a unit vector: `[texts, width]`."""
        tokens = self.tokenizer(
            list(texts), padding=True, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt"
        ).to(self.model.device)
        states = self.model(tokens["input_ids"], tokens["attention_mask"]).last_hidden_state
        return nn.functional.normalize((states * tokens["attention_mask"][..., None]).sum(1).float(), dim=-1)
