"""The trunk's language model, a Llama, written out for steps of a few tokens each.

Such a step costs by the operation, on a CPU and a GPU alike. So projections of one input are fused, tokens
come in one flat list with no padding, and the cache that knows who sees whom does the attention.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn

from .linears import FrozenLinear

# Each of a layer's projections, and those of the stock layer that it does the work of.
FUSED = {
    "to_heads": ("q_proj", "k_proj", "v_proj"),
    "from_heads": ("o_proj",),
    "widen": ("gate_proj", "up_proj"),
    "narrow": ("down_proj",),
}

# From a layer's number and `[tokens, query, key and value heads, head width]`, to `[tokens, width]`.
Attend: TypeAlias = Callable[[int, Tensor], Tensor]
# For each of a layer's projections: from its input and its output, to the output that is wanted.
Changes: TypeAlias = Mapping[str, Callable[[Tensor, Tensor], Tensor]]


class Llama(nn.Module):
    def __init__(self, stock: Any) -> None:
        """It takes the layers out of `stock`, one at a time, so that no weight is in memory twice."""
        super().__init__()
        self.query_heads: int = stock.config.num_attention_heads
        self.key_heads: int = stock.config.num_key_value_heads
        self.head_width: int = stock.layers[0].self_attn.head_dim
        # The inputs and outputs of each of the stock layer's projections.
        self.shapes = {
            name: [part.in_features, part.out_features]
            for name, part in _projections(stock.layers[0]).items()
        }
        self.embed_tokens, self.rotary, self.norm = stock.embed_tokens, stock.rotary_emb, stock.norm
        self.layers: Any = nn.ModuleList(Layer(stock.layers.pop(0)) for _ in range(len(stock.layers)))

    def forward(
        self, states: Tensor, places: Tensor, attend: Attend, changes: Sequence[Changes] = ()
    ) -> Tensor:
        """`[tokens, width]`, each at one of `places`, to the same. `changes` are none, or each layer's."""
        rotation = self._rotation(states, places)
        for number, layer in enumerate(self.layers):
            states = layer(states, rotation, partial(attend, number), changes[number] if changes else {})
        return self.norm(states)

    def _rotation(self, states: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
        """The cosines and signed sines that turn the query and key heads, and leave the value heads be."""
        cos, sin = (each[0, :, None] for each in self.rotary(states, places[None]))
        first, second = sin.chunk(2, -1)
        turned, left = self.query_heads + self.key_heads, (0, 0, 0, self.key_heads)
        return (
            nn.functional.pad(cos.expand(-1, turned, -1), left, value=1),
            nn.functional.pad(torch.cat([-first, second], -1).expand(-1, turned, -1), left),
        )


class Layer(nn.Module):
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
        heads = torch.addcmul(heads * cos, heads.roll(heads.shape[-1] // 2, -1), sin)
        states = states + project("from_heads", attend(heads))
        gate, wide = project("widen", self.feed_forward_norm(states)).chunk(2, -1)
        return states + project("narrow", self.activate(gate) * wide)


def _projections(layer: nn.Module) -> dict[str, nn.Linear]:
    return {name.split(".")[-1]: part for name, part in layer.named_modules() if isinstance(part, nn.Linear)}


def _fused_norm(stock: Any) -> nn.RMSNorm:
    norm = nn.RMSNorm(stock.weight.shape, stock.variance_epsilon)
    norm.weight = stock.weight
    return norm
