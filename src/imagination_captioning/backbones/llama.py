"""The trunk's Llama language model, reimplemented to be fast on decoding steps of a few tokens.

The time of such a step depends on the number of operations more than on their size, on CPUs and GPUs alike.
So this differs from the `stock` transformers model, whose weights it takes over, in three ways:

- Projections that share an input are fused into one matrix product.
- Tokens come in one flat list, `[tokens, width]`, so padding can be left out.
- Attention is a callback into the key-value cache, which knows which tokens may see each other (see
  decoders/packed_cache.py).
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn

from .linears import FrozenLinear

# Maps each projection of our layer to the projections of the stock layer that it replaces.
FUSED = {
    "to_heads": ("q_proj", "k_proj", "v_proj"),
    "from_heads": ("o_proj",),
    "widen": ("gate_proj", "up_proj"),
    "narrow": ("down_proj",),
}

# The attention callback. It takes a layer's index and `[tokens, query + key + value heads, head width]`, and
# returns `[tokens, width]`.
Attend: TypeAlias = Callable[[int, Tensor], Tensor]
# One layer's adapter hooks, by projection. Each takes the projection's input and output, and returns the
# adapted output.
Changes: TypeAlias = Mapping[str, Callable[[Tensor, Tensor], Tensor]]


class Llama(nn.Module):
    def __init__(self, stock: Any) -> None:
        """Move the layers out of `stock` one at a time, so that the model is never in memory twice."""
        super().__init__()
        self.query_heads: int = stock.config.num_attention_heads
        self.key_heads: int = stock.config.num_key_value_heads
        self.head_width: int = stock.layers[0].self_attn.head_dim
        # The input and output size of each stock projection, from which the adapters get their shapes.
        self.shapes = {
            name: [part.in_features, part.out_features]
            for name, part in _projections(stock.layers[0]).items()
        }
        self.embed_tokens, self.rotary, self.norm = stock.embed_tokens, stock.rotary_emb, stock.norm
        self.layers: Any = nn.ModuleList(Layer(stock.layers.pop(0)) for _ in range(len(stock.layers)))

    def forward(
        self, states: Tensor, positions: Tensor, attend: Attend, changes: Sequence[Changes] = ()
    ) -> Tensor:
        """Return the final states, `[tokens, width]`, for embeddings of that shape at `positions`.

        `changes` has one entry per layer, or is empty to run without adapters.
        """
        rotation = self._rotation(states, positions)
        for number, layer in enumerate(self.layers):
            states = layer(states, rotation, partial(attend, number), changes[number] if changes else {})
        return self.norm(states)

    def _rotation(self, states: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        """Return the rotary embedding's cosines and signed sines, each `[tokens, all heads, head width]`.

        The value heads get cosine 1 and sine 0, which leaves them unchanged. So a layer can rotate its fused
        queries, keys and values together, without splitting them.
        """
        cos, sin = (each[0, :, None] for each in self.rotary(states, positions[None]))
        first, second = sin.chunk(2, -1)
        rotated_heads, padding = self.query_heads + self.key_heads, (0, 0, 0, self.key_heads)
        return (
            nn.functional.pad(cos.expand(-1, rotated_heads, -1), padding, value=1),
            nn.functional.pad(torch.cat([-first, second], -1).expand(-1, rotated_heads, -1), padding),
        )


class Layer(nn.Module):
    """One pre-norm decoder layer: self-attention, then a gated feed-forward network."""

    def __init__(self, stock: Any) -> None:
        super().__init__()
        parts = _projections(stock)
        self.projections = nn.ModuleDict(
            {name: FrozenLinear(*(parts[part] for part in fused)) for name, fused in FUSED.items()}
        )
        self.attention_norm = _fused_norm(stock.input_layernorm)
        self.feed_forward_norm = _fused_norm(stock.post_attention_layernorm)
        self.activate = stock.mlp.act_fn

    def forward(
        self,
        states: Tensor,
        rotation: tuple[Tensor, Tensor],
        attend: Callable[[Tensor], Tensor],
        changes: Changes,
    ) -> Tensor:
        def project(name: str, inputs: Tensor) -> Tensor:
            outputs = self.projections[name](inputs)
            return changes[name](inputs, outputs) if changes else outputs

        cos, sin = rotation
        heads = project("to_heads", self.attention_norm(states)).view_as(cos)
        # The rotary embedding. `roll` swaps the halves of each head, and `sin` has the sign of `rotate_half`.
        heads = torch.addcmul(heads * cos, heads.roll(heads.shape[-1] // 2, -1), sin)
        states = states + project("from_heads", attend(heads))
        gate, wide = project("widen", self.feed_forward_norm(states)).chunk(2, -1)
        return states + project("narrow", self.activate(gate) * wide)


def _projections(layer: nn.Module) -> dict[str, nn.Linear]:
    """Return a stock layer's linear layers by their short names, such as "q_proj"."""
    return {name.split(".")[-1]: part for name, part in layer.named_modules() if isinstance(part, nn.Linear)}


def _fused_norm(stock: Any) -> nn.RMSNorm:
    """Return torch's built-in RMSNorm with the stock norm's weight, which takes fewer operations."""
    norm = nn.RMSNorm(stock.weight.shape, stock.variance_epsilon)
    norm.weight = stock.weight
    return norm
