"""Low-rank adapters (LoRA, Hu et al. 2021) on the language model's projections, one for each decoder.

An adapter adds `scale * up(down(x))` to a projection's output. Both adapters are stored in the same pair of
matrices and computed together, and a per-token gate zeroes the one that does not apply. So both decoders'
captions can share a batch. The image's tokens use neither adapter, so both can share its keys and values too.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from ..backbones.llama import FUSED, Changes, Llama
from .configuration import DecoderConfig

_SCALE = 2.0  # LoRA's alpha / rank


class Adapters(nn.Module):
    """The trainable weights: a `LowRank` for each projection of each layer."""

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
    """All the adapters of one projection. Each owns `rank` consecutive entries of the `columns` axis."""

    def __init__(self, columns: int, inputs: int, outputs: int) -> None:
        super().__init__()
        bound = inputs**-0.5
        self.down = nn.Parameter(torch.empty(columns, inputs).uniform_(-bound, bound))
        self.up = nn.Parameter(torch.zeros(outputs, columns))  # so training starts from the frozen model


class FusedAdapters:
    """A snapshot of the adapters' weights, concatenated to match the model's fused projections (`FUSED`)."""

    def __init__(self, adapters: Adapters) -> None:
        self._rank, self._count = adapters.rank, adapters.count
        self._layers = [
            {name: _joined([layer[part] for part in parts]) for name, parts in FUSED.items()}
            for layer in adapters.layers
        ]

    def changes(self, decoders: Tensor) -> list[Changes]:
        """Return, for each layer, the functions that add the adapters' output to its projections.

        `decoders` is `[tokens]`, with each token's decoder. A negative value means no adapter.
        """
        columns = torch.arange(self._count * self._rank, device=decoders.device)
        adapters = decoders.clamp(max=self._count - 1)  # with one adapter (1GEN), both styles use it
        # [tokens, columns]: `_SCALE` in the columns of the token's own adapter, and 0 elsewhere.
        gate = _SCALE * (adapters[:, None] == columns // self._rank)
        gates = {name: gate.repeat(1, len(parts)) for name, parts in FUSED.items()}
        return [
            {name: partial(_change, *layer[name], gates[name]) for name in FUSED} for layer in self._layers
        ]


def _joined(parts: Sequence[LowRank]) -> tuple[Tensor, Tensor]:
    """Merge the adapters of fused projections into `[inputs, columns]` and `[columns, outputs]` matrices.

    The second is block-diagonal, so that each adapter changes only the outputs of its own projection.
    """
    return torch.cat([part.down.T for part in parts], 1), torch.block_diag(*(part.up.T for part in parts))


def _change(down: Tensor, up: Tensor, gate: Tensor, inputs: Tensor, outputs: Tensor) -> Tensor:
    """Return `outputs + ((inputs @ down) * gate) @ up`."""
    if inputs.dtype == down.dtype:
        return outputs.addmm(inputs.mm(down).mul_(gate), up)
    return outputs.add_(inputs.to(down.dtype).mm(down).mul_(gate).mm(up))  # the adapters stay in float32
