"""The key-value cache of the trunk's language model, in which all the captions of an image share its prefix.

decoding/tagged_cache.py explains the layout. This module stores the keys and values and computes attention;
backbones/llama.py does the rest of each layer. The tensors are allocated with spare capacity, so that most
steps write into them in place.
"""

from collections.abc import Callable, Sequence
from itertools import chain
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from ..backbones.language_model import LanguageModel
from ..backbones.llama import Changes
from ..backbones.memory import release_freed_memory
from ..decoding.tagged_cache import PADDING, SHARED, TaggedCache
from .adapters import Adapters, FusedAdapters

_SPARE_CAPACITY = 64  # tokens of headroom, added whenever the cache is full
_LAYERS_PER_RELEASE = 8  # how many layers are reallocated between calls to `release_freed_memory`
_FEWEST_BYTES_RELEASED = 2**20  # per layer; for a smaller cache, the call is not worth its time

# Guidance uses the same average image for every batch, so its prefix, keys and values are kept per model.
_averages: WeakKeyDictionary[LanguageModel, tuple[Tensor, list[Tensor]]] = WeakKeyDictionary()


class PackedCache(TaggedCache):
    """A `TaggedCache` for a `LanguageModel`.

    `instruction` follows the image in the shared prefix. `adapters` apply only to tokens after that prefix.
    """

    def __init__(
        self, model: LanguageModel, instruction: Sequence[int] = (), adapters: Adapters | None = None
    ) -> None:
        self._model = model
        self._instruction = instruction
        self._adapters = FusedAdapters(adapters) if adapters else None
        # One `[images, key heads + value heads, capacity, head width]` per layer.
        self._key_values: list[Tensor] = []

    def start(self, features: Tensor, prompts: list[list[int]], average: Tensor | None = None) -> Tensor:
        prefix = self._model.prefix(features, self._instruction)
        self._key_values = self._prefill(prefix)
        if average is not None:
            averages = self._prefill_average(average)
            self._replace(lambda layer, cached: torch.cat([cached, averages[layer]]))
        images = len(self._key_values[0])
        self._tags = torch.full((images, prefix.shape[1], 2), SHARED, device=prefix.device)
        if not any(prompts):
            return prefix[:, :0]
        tags, ends = self._tag_prompts(prompts)
        tokens = torch.tensor([*chain.from_iterable(prompts)])
        return self._read(tokens.expand(images, -1), tags.expand(images, -1, -1))[:, ends]

    def extend(self, tokens: Tensor, tags: Tensor) -> Tensor:
        return self._read(tokens, tags)

    def logits(self, states: Tensor) -> Tensor:
        return self._model.head(states)

    def _select(self, index: Tensor) -> None:
        if len(index) < len(self._key_values[0]):  # fewer sequences fit in the existing tensors
            self._key_values = [cached[: len(index)].copy_(cached[index]) for cached in self._key_values]
        else:
            self._replace(lambda _, cached: cached[index])

    def _prefill(self, prefix: Tensor) -> list[Tensor]:
        """Return each layer's keys and values for a `[images, length, width]` prefix, without adapters."""
        llama, (images, length, _) = self._model.llama, prefix.shape
        shape = images, 2 * llama.key_heads, length, llama.head_width
        key_values = [prefix.new_zeros(shape) for _ in llama.layers]
        visible = prefix.new_ones(images, length, length, dtype=torch.bool).tril()
        self._run(key_values, prefix, visible, torch.arange(length, device=prefix.device))
        return key_values

    def _prefill_average(self, average: Tensor) -> list[Tensor]:
        """Return the average image's keys and values, recomputing them only if its prefix has changed."""
        prefix = self._model.prefix(average[None], self._instruction)
        known, key_values = _averages.get(self._model, (prefix[:0], []))
        if (known.device, known.dtype) != (prefix.device, prefix.dtype) or not known.equal(prefix):
            _, key_values = _averages[self._model] = prefix, self._prefill(prefix)
        return key_values

    def _read(self, tokens: Tensor, tags: Tensor) -> Tensor:
        """Append tokens to the cache, growing it if necessary, and return their states."""
        device, decoders = self._key_values[0].device, tags[..., 0].flatten()
        (real,) = (decoders != PADDING).nonzero(as_tuple=True)
        visible = self._append(tags.to(device))
        length = visible.shape[-1]
        if torch.is_grad_enabled():
            # Resizing makes a copy to write into. The backward pass needs the old tensors unchanged.
            self._resize(length)
        elif length > self._key_values[0].shape[2]:
            self._resize(length + _SPARE_CAPACITY)
        return self._run(
            self._key_values,
            self._model.embed(tokens),
            visible,
            torch.arange(length - tokens.shape[1], length, device=device),
            self._changes(decoders[real].to(device)),
            real.to(device) if len(real) < len(decoders) else None,
        )

    def _resize(self, capacity: int) -> None:
        self._replace(lambda _, cached: nn.functional.pad(cached, (0, 0, 0, capacity - cached.shape[2])))

    def _replace(self, larger: Callable[[int, Tensor], Tensor]) -> None:
        """Replace each layer's tensor in turn, so that the old and new caches are never both in memory."""
        for layer in range(len(self._key_values)):
            self._key_values[layer] = larger(layer, self._key_values[layer])
            cached = self._key_values[layer]
            is_large = cached.is_cpu and cached.nbytes > _FEWEST_BYTES_RELEASED
            if is_large and not torch.is_grad_enabled() and layer % _LAYERS_PER_RELEASE == 0:
                release_freed_memory()

    def _changes(self, decoders: Tensor) -> Sequence[Changes]:
        return self._adapters.changes(decoders) if self._adapters else ()

    def _run(
        self,
        key_values: list[Tensor],
        embeddings: Tensor,
        visible: Tensor,
        slots: Tensor,
        changes: Sequence[Changes] = (),
        real: Tensor | None = None,
    ) -> Tensor:
        """Run the model on `[images, n, width]` embeddings, and return states of the same shape.

        The new keys and values are written to `key_values` at the n indices in `slots`. `visible` is the
        attention mask, `[images, n, length]`. `real` has the flat indices of the tokens that are not padding;
        if it is given, the linear layers skip the rest. Nothing here synchronises with the device, so a CUDA
        graph can record it.
        """
        llama, (images, n, length) = self._model.llama, visible.shape
        # Grouped-query attention: the query heads that share a key head are stacked along the token axis, so
        # the keys and values need not be repeated. The mask is repeated instead.
        group = llama.query_heads // llama.key_heads
        mask = torch.where(visible, 0.0, -torch.inf).to(embeddings.dtype).repeat(1, group, 1)[:, None]

        # The model takes `[tokens, ...]`, but attention needs `[images, n, ...]`. These two convert.
        def flat(rows: Tensor) -> Tensor:
            return rows.flatten(0, 1) if real is None else rows.flatten(0, 1).index_select(0, real)

        def in_rows(tokens: Tensor) -> Tensor:
            if real is not None:
                tokens = tokens.new_zeros(images * n, *tokens.shape[1:]).index_copy_(0, real, tokens)
            return tokens.view(images, n, *tokens.shape[1:])

        # Called by each layer: stores the new keys and values, then attends over the cache.
        def attend(layer: int, heads: Tensor) -> Tensor:
            rows = in_rows(heads).transpose(1, 2)  # [images, heads, n, head width]
            queries, new_key_values = rows.split([llama.query_heads, 2 * llama.key_heads], 1)
            cached = key_values[layer].index_copy_(2, slots, new_key_values.to(embeddings.dtype))
            keys, values = cached[:, :, :length].chunk(2, 1)
            grouped = queries.reshape(images, llama.key_heads, group * n, -1)
            mixed = nn.functional.scaled_dot_product_attention(grouped, keys, values, mask)
            return flat(mixed.reshape(queries.shape).transpose(1, 2).flatten(2))

        # Captions are interleaved, so a token's position is not its slot but how many earlier tokens it sees.
        positions = visible.sum(-1) - 1
        return in_rows(llama(flat(embeddings), flat(positions), attend, changes))
