"""Faster linear layers for the frozen backbones, where nearly all the time goes on a CPU.

On every call, torch packs (reorders) a weight into its kernel's layout, and for a few tokens that costs more
than the product. These layers pack it once, with the oneDNN operators that `torch.compile` uses for frozen
weights.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, Self

import torch
from torch import Tensor, nn

from .memory import release_freed_memory

_TYPICAL_TOKENS = 256  # the layout is tuned for this many tokens, but works for any number


class FrozenLinear(nn.Module):
    """A linear layer that packs its weight for inference on an x86 CPU, and unpacks it for anything else."""

    def __init__(self, *parts: Any) -> None:
        """Fuse linear layers that share an input into one layer, which returns their outputs concatenated."""
        super().__init__()
        release_freed_memory()
        self.weight = _side_by_side([part.weight for part in parts])
        biases = [part.bias for part in parts if part.bias is not None]
        self.bias = _side_by_side(biases) if biases else None
        self.out_features, self.in_features = self.weight.shape

    def forward(self, inputs: Tensor) -> Tensor:
        weight: Tensor = self.weight  # read once, since another thread may swap it
        is_inference = torch.is_inference_mode_enabled() and not torch.is_autocast_enabled("cpu")
        if not (is_inference and not weight.requires_grad and weight.is_cpu and can_pack(weight.dtype)):
            return self._plain_product(inputs, self.unpack() if weight.is_mkldnn else weight)
        if not weight.is_mkldnn:
            with torch.inference_mode(False):  # an inference tensor could never be used in training
                weight = self.weight = nn.Parameter(self._pack(weight), requires_grad=False)
            release_freed_memory()
        return self._packed_product(inputs, weight)

    def unpack(self) -> Tensor:
        self.weight = self._plain_weight()
        return self.weight

    def _pack(self, weight: Tensor) -> Tensor:
        return torch.ops.mkldnn._reorder_linear_weight(weight, _TYPICAL_TOKENS)

    def _unpack(self, weight: Tensor) -> Tensor:
        return weight.to_dense()

    def _packed_product(self, inputs: Tensor, weight: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, weight, self.bias, "none", [], "")

    def _plain_product(self, inputs: Tensor, weight: Tensor) -> Tensor:
        return nn.functional.linear(inputs, weight, self.bias)

    def _plain_weight(self) -> nn.Parameter:
        weight = self.weight
        with torch.inference_mode(False):
            return nn.Parameter(self._unpack(weight), weight.requires_grad) if weight.is_mkldnn else weight

    # A packed weight is opaque: it must be unpacked before torch can move, cast, copy, save or load it.

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        self.unpack()
        return super()._apply(fn, recurse)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_parameters": self._parameters | {"weight": self._plain_weight()}}

    def _save_to_state_dict(self, destination: dict[str, Tensor], prefix: str, keep_vars: bool) -> None:
        super()._save_to_state_dict(destination, prefix, keep_vars)
        if self.weight.is_mkldnn:
            destination[f"{prefix}weight"] = self._plain_weight().detach()

    def _load_from_state_dict(self, *args: Any) -> None:
        self.unpack()
        super()._load_from_state_dict(*args)


def swap_linears(module: nn.Module, old: type = nn.Linear, new: type[FrozenLinear] = FrozenLinear) -> None:
    """Replace each layer of type `old` in `module` with a `new` layer built from it."""
    for name, child in module.named_children():
        if type(child) is old:
            setattr(module, name, new(child))
        else:
            swap_linears(child, old, new)


@cache
def can_pack(dtype: torch.dtype) -> bool:
    if not (torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx2")):
        return False
    if dtype == torch.bfloat16:
        return torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return dtype in (torch.float32, torch.int8)


def _side_by_side(parts: list[Any]) -> nn.Parameter:
    return nn.Parameter(parts[0].data if len(parts) == 1 else torch.cat(parts), requires_grad=False)
