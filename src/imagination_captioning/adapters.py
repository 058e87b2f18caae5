"""Two low-rank adapters (Hu et al. 2021) on the trunk's projections: one for each decoder.

Each token passes through one adapter or none. So the picture's keys and values belong to neither decoder,
and both decoders' captions can share a batch.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor, nn

from .configuration import ImaginationConfig
from .trunk import Trunk

_SCALE = 2.0

# `[sequences, tokens, decoders * rank]`: 1 in the columns of each token's adapter. One for each thread.
_gate: ContextVar[Tensor | None] = ContextVar("gate", default=None)


class Adapters(nn.Module):
    def __init__(self, config: ImaginationConfig) -> None:
        super().__init__()
        self.rank, self.count = config.adapter_rank, config.generators
        shapes = config.adapter_shapes or {}
        self.layers = nn.ModuleList(
            nn.ModuleDict(
                {name: LowRank(self.count * self.rank, *shape) for name, shape in sorted(shapes.items())}
            )
            for _ in range(config.adapter_layers)
        )

    def attach(self, trunk: Trunk) -> None:
        """Hook into the trunk, which still computes what it did outside `acting_on`."""
        projections = trunk.projections()
        if len(projections) != len(self.layers):
            raise ValueError(
                f"The adapters fit a trunk of {len(self.layers)} layers, not {len(projections)}."
            )
        for adapters, layer in zip(self.layers, projections, strict=True):
            for name, adapter in adapters.named_children():
                layer[name].register_forward_hook(adapter)

    @contextmanager
    def acting_on(self, decoders: Tensor) -> Iterator[None]:
        """`decoders` has each token's, `[sequences, tokens]`, and a negative number for no decoder."""
        owners = torch.arange(self.count, device=decoders.device).repeat_interleave(self.rank)
        adapters = decoders.clamp(max=self.count - 1)  # in 1GEN, both decoders have the first
        previous = _gate.set(_SCALE * (adapters[..., None] == owners) if (decoders >= 0).any() else None)
        try:
            yield
        finally:
            _gate.reset(previous)


class LowRank(nn.Module):
    """Both decoders' changes to one projection, side by side, as its forward hook."""

    def __init__(self, columns: int, inputs: int, outputs: int) -> None:
        super().__init__()
        bound = inputs**-0.5
        self.down = nn.Parameter(torch.empty(columns, inputs).uniform_(-bound, bound))
        self.up = nn.Parameter(torch.zeros(outputs, columns))  # so training starts from the trunk

    def forward(self, projection: nn.Module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
        if (gate := _gate.get()) is None:
            return output
        narrow = nn.functional.linear(inputs[0].to(self.down.dtype), self.down) * gate.to(self.down.dtype)
        return output + nn.functional.linear(narrow, self.up).to(output.dtype)
