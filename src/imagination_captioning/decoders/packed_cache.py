"""The trunk's key-value cache, in which an image is the one prefix of all its captions.

It is static: room is made well ahead, and each step writes into it.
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

_ROOM_AT_ONCE = 64  # tokens
_LAYERS_AT_ONCE = 8

# Every batch is set against the same average image. So each trunk keeps its prefix and its memories.
_averages: WeakKeyDictionary[LanguageModel, tuple[Tensor, list[Tensor]]] = WeakKeyDictionary()


class PackedCache(TaggedCache):
    """Every decoder reads `instruction` after the image. `adapters` act on the decoders' own tokens."""

    def __init__(
        self, model: LanguageModel, instruction: Sequence[int] = (), adapters: Adapters | None = None
    ) -> None:
        self._model = model
        self._instruction = instruction
        self._adapters = FusedAdapters(adapters) if adapters else None
        self._key_values: list[Tensor] = []  # each layer's `[images, key and value heads, room, head width]`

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
        if len(index) < len(self._key_values[0]):
            self._key_values = [cached[: len(index)].copy_(cached[index]) for cached in self._key_values]
        else:
            self._replace(lambda _, cached: cached[index])

    def _prefill(self, prefix: Tensor) -> list[Tensor]:
        """The memories of `[images, length, width]`, on which no adapter acts."""
        llama, (images, length, _) = self._model.llama, prefix.shape
        shape = images, 2 * llama.key_heads, length, llama.head_width
        key_values = [prefix.new_zeros(shape) for _ in llama.layers]
        visible = prefix.new_ones(images, length, length, dtype=torch.bool).tril()
        self._run(key_values, prefix, visible, torch.arange(length, device=prefix.device))
        return key_values

    def _prefill_average(self, average: Tensor) -> list[Tensor]:
        prefix = self._model.prefix(average[None], self._instruction)
        known, key_values = _averages.get(self._model, (prefix[:0], []))
        if (known.device, known.dtype) != (prefix.device, prefix.dtype) or not known.equal(prefix):
            _, key_values = _averages[self._model] = prefix, self._prefill(prefix)
        return key_values

    def _read(self, tokens: Tensor, tags: Tensor) -> Tensor:
        device, decoders = self._key_values[0].device, tags[..., 0].flatten()
        (real,) = (decoders != PADDING).nonzero(as_tuple=True)
        visible = self._append(tags.to(device))
        length = visible.shape[-1]
        if torch.is_grad_enabled():  # then in a copy, since the backward pass needs the memories as they were
            self._resize(length)
        elif length > self._key_values[0].shape[2]:
            self._resize(length + _ROOM_AT_ONCE)
        return self._run(
            self._key_values,
            self._model.embed(tokens),
            visible,
            torch.arange(length - tokens.shape[1], length, device=device),
            self._changes(decoders[real].to(device)),
            real.to(device) if len(real) < len(decoders) else None,
        )

    def _resize(self, room: int) -> None:
        self._replace(lambda _, cached: nn.functional.pad(cached, (0, 0, 0, room - cached.shape[2])))

    def _replace(self, larger: Callable[[int, Tensor], Tensor]) -> None:
        """A layer at a time, so that the old memories and the new are never all there at once."""
        for layer in range(len(self._key_values)):
            self._key_values[layer] = larger(layer, self._key_values[layer])
            if (
                self._key_values[layer].is_cpu
                and not torch.is_grad_enabled()
                and layer % _LAYERS_AT_ONCE == 0
            ):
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
        """Read `[images, n, width]` into those `slots` of the memories. Gives states of the same shape.

        `visible` is `[images, n, length]`. If `real` says which of all the tokens are not padding, only
        those are computed. Nothing here waits for the device, so that a CUDA graph can record it.
        """
        llama, (images, n, length) = self._model.llama, visible.shape
        # The query heads that share a key head line up as if they were more tokens, so no key is copied.
        group = llama.query_heads // llama.key_heads
        mask = torch.where(visible, 0.0, -torch.inf).to(embeddings.dtype).repeat(1, group, 1)[:, None]

        def flat(rows: Tensor) -> Tensor:
            return rows.flatten(0, 1) if real is None else rows.flatten(0, 1).index_select(0, real)

        def in_rows(tokens: Tensor) -> Tensor:
            if real is not None:
                tokens = tokens.new_zeros(images * n, *tokens.shape[1:]).index_copy_(0, real, tokens)
            return tokens.view(images, n, *tokens.shape[1:])

        def attend(layer: int, heads: Tensor) -> Tensor:
            rows = in_rows(heads).transpose(1, 2)  # [images, heads, n, head width]
            queries, news = rows.split([llama.query_heads, 2 * llama.key_heads], 1)
            cached = key_values[layer].index_copy_(2, slots, news.to(embeddings.dtype))
            keys, values = cached[:, :, :length].chunk(2, 1)
            lined_up = queries.reshape(images, llama.key_heads, group * n, -1)
            mixed = nn.functional.scaled_dot_product_attention(lined_up, keys, values, mask)
            return flat(mixed.reshape(queries.shape).transpose(1, 2).flatten(2))

        places = visible.sum(-1) - 1  # a token's place is the number of tokens that it follows
        return in_rows(llama(flat(embeddings), flat(places), attend, changes))
