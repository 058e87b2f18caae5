"""Two low-rank adapters (Hu et al. 2021) on the trunk's projections: one for each decoder.

Each token passes through one adapter or none. So the image's keys and values belong to neither decoder,
and both decoders' captions can share a batch.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from ..backbones.llama import FUSED, Changes, Llama
from .configuration import DecoderConfig

_SCALE = 2.0


class Adapters(nn.Module):
    def __init__(self, config: DecoderConfig) -> None:
        super().__init__()
        self.rank, self.count = config.adapter_rank, config.generators
        shapes = config.adapter_shapes or {}
        self.layers: Any = nn.ModuleList(
            nn.ModuleDict(
                {name: LowRank(self.count * self.rank, *shape) for name, shape in sorted(shapes.items())}
            )
            for _ in range(config.adapter_layers)
        )

    def check_fit(self, llama: Llama) -> None:
        if len(llama.layers) != len(self.layers):
            raise ValueError(
                f"The adapters fit a trunk of {len(self.layers)} layers, not {len(llama.layers)}."
            )


class LowRank(nn.Module):
    """Both decoders' changes to one projection, side by side."""

    def __init__(self, columns: int, inputs: int, outputs: int) -> None:
        super().__init__()
        bound = inputs**-0.5
        self.down = nn.Parameter(torch.empty(columns, inputs).uniform_(-bound, bound))
        self.up = nn.Parameter(torch.zeros(outputs, columns))  # so training starts from the trunk


class FusedAdapters:
    """The adapters as they are now, joined to fit the trunk's fused projections."""

    def __init__(self, adapters: Adapters) -> None:
        self._rank, self._count = adapters.rank, adapters.count
        self._layers = [
            {name: _joined([layer[part] for part in parts]) for name, parts in FUSED.items()}
            for layer in adapters.layers
        ]

    def changes(self, decoders: Tensor) -> list[Changes]:
        """For tokens of these `decoders`, `[tokens]`. A negative number stands for none."""
        columns = torch.arange(self._count * self._rank, device=decoders.device)
        adapters = decoders.clamp(max=self._count - 1)  # in 1GEN, both decoders have the first
        gate = _SCALE * (adapters[:, None] == columns // self._rank)
        gates = {name: gate.repeat(1, len(parts)) for name, parts in FUSED.items()}
        return [
            {name: partial(_change, *layer[name], gates[name]) for name in FUSED} for layer in self._layers
        ]


def _joined(parts: Sequence[LowRank]) -> tuple[Tensor, Tensor]:
    """`[inputs, columns]` and `[columns, outputs]`."""
    return torch.cat([part.down.T for part in parts], 1), torch.block_diag(*(part.up.T for part in parts))


def _change(down: Tensor, up: Tensor, gate: Tensor, inputs: Tensor, outputs: Tensor) -> Tensor:
    if inputs.dtype == down.dtype:
        return outputs.addmm(inputs.mm(down).mul_(gate), up)
    return outputs.add_(inputs.to(down.dtype).mm(down).mul_(gate).mm(up))  # the adapters stay in float32
