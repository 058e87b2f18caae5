"""The key-value cache of the paper's generators. They share no weights, so each runs on its own tokens."""

from collections.abc import Sequence
from itertools import chain

import torch
from torch import Tensor

from ...decoding.tagged_cache import TaggedCache
from .text_generator import KeyValues, TextGenerator


class GeneratorCache(TaggedCache):
    """A `TaggedCache` whose states are already logits, because each generator has its own output layer."""

    def __init__(self, generators: Sequence[TextGenerator]) -> None:
        self._generators = generators
        self._key_values: dict[int, list[KeyValues]] = {}

    def start(self, features: Tensor, prompts: list[list[int]], average: Tensor | None = None) -> Tensor:
        if average is not None:
            features = torch.cat([features, average[None].to(features)])
        wanted = {decoder % len(self._generators) for decoder, prompt in enumerate(prompts) if prompt}
        self._key_values = {number: self._generators[number].image_key_values(features) for number in wanted}
        tags, ends = self._tag_prompts(prompts)
        tokens = torch.tensor([*chain.from_iterable(prompts)])
        return self.extend(tokens.expand(len(features), -1), tags.expand(len(features), -1, -1))[:, ends]

    def extend(self, tokens: Tensor, tags: Tensor) -> Tensor:
        head = self._generators[0].head
        tokens, tags = tokens.to(head.weight.device), tags.to(head.weight.device)
        visible, decoders = self._append(tags), tags[..., 0]
        logits = head.weight.new_zeros(*tokens.shape, head.out_features)
        for number, key_values in self._key_values.items():
            own = (decoders >= 0) & (decoders % len(self._generators) == number)
            logits[own] = self._generators[number](tokens, own, visible, key_values)
        return logits

    def read(self, features: Tensor, tokens: Tensor, tags: Tensor) -> Tensor:
        """Return the first generator's logits for whole captions: `[non-padding tokens, vocabulary]`."""
        generator, tags = self._generators[0], tags.to(features.device)
        tokens, own = tokens.to(features.device), tags[..., 0] >= 0
        return generator(tokens, own, self._append(tags), generator.image_key_values(features))

    def logits(self, states: Tensor) -> Tensor:
        return states

    def _select(self, index: Tensor) -> None:
        for key_values in self._key_values.values():
            key_values[:] = [cached.select(index) for cached in key_values]
