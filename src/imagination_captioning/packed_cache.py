"""The trunk's key-value cache, in which a picture is the one prefix of all its captions."""

from collections.abc import Sequence
from contextlib import nullcontext
from itertools import chain

import torch
from torch import Tensor
from transformers import DynamicCache

from .adapters import Adapters
from .tagged_cache import TaggedCache
from .trunk import Trunk


class PackedCache(TaggedCache):
    """Every decoder reads `instruction` after the picture. `adapters` act on the decoders' own tokens."""

    def __init__(
        self, trunk: Trunk, instruction: Sequence[int] = (), adapters: Adapters | None = None
    ) -> None:
        self.trunk = trunk
        self._instruction = instruction
        self._adapters = adapters
        self._cache = DynamicCache(config=trunk.language.config)

    def start(self, features: Tensor, prompts: list[list[int]]) -> Tensor:
        prefix = self.trunk.prefix(features)
        asked = self.trunk.embed(torch.tensor([*self._instruction, *chain.from_iterable(prompts)]))
        tags, ends = self._tag_prompts(prefix.shape[1] + len(self._instruction), prompts)
        embeddings = torch.cat([prefix, asked.expand(len(prefix), -1, -1)], dim=1)
        return self._run(embeddings, tags.expand(len(prefix), -1, -1))[:, ends]

    def extend(self, tokens: Tensor, tags: Tensor) -> Tensor:
        return self._run(self.trunk.embed(tokens), tags)

    def logits(self, states: Tensor) -> Tensor:
        return self.trunk.head(states)

    def _select(self, index: Tensor) -> None:
        self._cache.batch_select_indices(index)

    def _run(self, embeddings: Tensor, tags: Tensor) -> Tensor:
        tags = tags.to(embeddings.device)
        visible = self._append(tags)
        mask = torch.zeros_like(visible, dtype=embeddings.dtype).masked_fill(~visible, -torch.inf)
        with self._adapters.acting_on(tags[..., 0]) if self._adapters else nullcontext():
            return self.trunk.language(
                inputs_embeds=embeddings,
                attention_mask=mask[:, None],
                position_ids=visible.sum(-1) - 1,  # a token's place is the number of tokens that it follows
                cache=self._cache,
                use_cache=True,
            ).last_hidden_state
