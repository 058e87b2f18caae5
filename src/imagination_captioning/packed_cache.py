"""A key-value cache in which all the captions of a picture share one sequence, and so one prefix.

    | picture | literal prompt | simile prompt | a1 b1 c1 | a2 b2 c2 | b3 c3 | ...

Each token is tagged with its decoder and its caption. It attends to the picture, its decoder's prompt and
its own caption, so it computes what it would in a sequence of its own.
"""

from collections.abc import Sequence
from contextlib import nullcontext
from itertools import chain

import torch
from torch import Tensor
from transformers import DynamicCache

from .adapters import Adapters
from .trunk import Trunk

SHARED = -1  # the tag of a token that every decoder, or every caption, may see
PADDING = -2


class PackedCache:
    """Every decoder reads `instruction` after the picture. `adapters` act on the decoders' own tokens."""

    def __init__(
        self, trunk: Trunk, instruction: Sequence[int] = (), adapters: Adapters | None = None
    ) -> None:
        self.trunk = trunk
        self._instruction = instruction
        self._adapters = adapters
        self._cache = DynamicCache(config=trunk.language.config)
        self._tags: Tensor | None = None  # [pictures, length, 2]

    def start(self, features: Tensor, prompts: list[list[int]]) -> Tensor:
        """Read the pictures and the prompts. Gives each one's last state: `[pictures, decoders, width]`."""
        prefix = self.trunk.prefix(features)
        asked = self.trunk.embed(torch.tensor([*self._instruction, *chain.from_iterable(prompts)]))
        tags = [(SHARED, SHARED)] * (prefix.shape[1] + len(self._instruction))
        ends = []
        for decoder, prompt in enumerate(prompts):
            tags += [(decoder, SHARED)] * len(prompt)
            ends.append(len(tags) - 1)
        embeddings = torch.cat([prefix, asked.expand(len(prefix), -1, -1)], dim=1)
        return self._run(embeddings, torch.tensor(tags).expand(len(prefix), -1, -1))[:, ends]

    def extend(self, tokens: Tensor, tags: Tensor) -> Tensor:
        """Append `[pictures, n]` tokens, tagged `[pictures, n, 2]`. Gives `[pictures, n, width]`."""
        return self._run(self.trunk.embed(tokens), tags)

    @staticmethod
    def pack(sequences: list[list[tuple[int, int, int]]]) -> tuple[Tensor, Tensor]:
        """What `extend` takes, from each sequence's tokens with their decoder and their caption."""
        most = max(map(len, sequences))
        packed = torch.tensor([own + [(0, PADDING, PADDING)] * (most - len(own)) for own in sequences])
        return packed[..., 0], packed[..., 1:]

    def select(self, pictures: list[int]) -> None:
        """Keep these pictures' sequences, in this order. One that is named twice is copied."""
        assert self._tags is not None
        index = torch.tensor(pictures, device=self._tags.device)
        self._cache.batch_select_indices(index)
        self._tags = self._tags[index]

    def _run(self, embeddings: Tensor, tags: Tensor) -> Tensor:
        tags = tags.to(embeddings.device)
        self._tags = tags if self._tags is None else torch.cat([self._tags, tags], dim=1)
        queries, keys = tags[:, :, None], self._tags[:, None]
        visible = ((keys == queries) | (keys == SHARED)).all(-1)  # [pictures, n, length]
        visible = visible.tril(self._tags.shape[1] - tags.shape[1])
        mask = torch.zeros_like(visible, dtype=embeddings.dtype).masked_fill(~visible, -torch.inf)
        with self._adapters.acting_on(tags[..., 0]) if self._adapters else nullcontext():
            return self.trunk.language(
                inputs_embeds=embeddings,
                attention_mask=mask[:, None],
                position_ids=visible.sum(-1) - 1,  # a token's place is the number of tokens that it follows
                cache=self._cache,
                use_cache=True,
            ).last_hidden_state
