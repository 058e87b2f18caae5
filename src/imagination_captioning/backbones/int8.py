"""Dynamic int8 quantization of the encoders' linear layers, for x86 CPUs.

Each row of a weight has its own scale, and so does each input token. Per-token scales stop one token's
outliers from costing the others precision, and make captions independent of the batch. No calibration data
is needed.

The language model is not quantized: its small steps would be no faster, and the captions would change most.
"""

from typing import Any

import torch
from torch import Tensor, nn

from .linears import FrozenLinear, can_pack, swap_linears

# Without VNNI, a CPU adds pairs of products in 16 bits, and larger weights would overflow them.
_LARGEST_WEIGHT, _LARGEST_INPUT = 64, 127
_INPUT_OFFSET = 128  # the fast kernels take unsigned inputs
_TINY = 1e-12  # so that a row of zeros has a non-zero scale


class Int8Linear(FrozenLinear):
    steps: Tensor  # [outputs]: the quantization scale of each row of the weight
    corrections: Tensor  # [outputs]: a bias that cancels `_INPUT_OFFSET`
    zeros: Tensor  # [outputs]: the weight's zero points

    def __init__(self, linear: Any) -> None:
        super().__init__(linear)
        weight = self.weight.float()
        steps = _steps(weight, _LARGEST_WEIGHT)
        whole = (weight / steps).round_()
        self.weight = nn.Parameter(whole.to(torch.int8), requires_grad=False)
        self.register_buffer("steps", steps[:, 0])
        self.register_buffer("corrections", -_INPUT_OFFSET * whole.sum(1) * self.steps)
        self.register_buffer("zeros", torch.zeros(len(weight), dtype=torch.long), persistent=False)

    def _pack(self, weight: Tensor) -> Tensor:
        return torch.ops.onednn.qlinear_prepack(weight, None)

    def _unpack(self, weight: Tensor) -> Tensor:
        return weight.to_dense().T.contiguous()

    def _packed_product(self, inputs: Tensor, weight: Tensor) -> Tensor:
        steps = _steps(inputs, _LARGEST_INPUT)
        # The cast rounds down, so adding 0.5 rounds to the nearest integer.
        whole = torch.addcdiv(steps.new_tensor(_INPUT_OFFSET + 0.5), inputs, steps).to(torch.uint8)
        outputs = torch.ops.onednn.qlinear_pointwise(
            whole,
            1.0,
            0,
            weight,
            self.steps,
            self.zeros,
            self.corrections,
            1.0,
            0,
            torch.float32,
            "none",
            [],
            "",
        )
        if self.bias is None:
            return outputs.mul_(steps).to(inputs.dtype)
        return torch.addcmul(self.bias, outputs, steps, out=outputs).to(inputs.dtype)

    def _plain_product(self, inputs: Tensor, weight: Tensor) -> Tensor:
        return super()._plain_product(inputs, (weight * self.steps[:, None]).to(inputs.dtype))


def quantize(encoder: nn.Module) -> None:
    """Replace every `FrozenLinear` in `encoder` with an `Int8Linear`. Other layers keep their dtype."""
    swap_linears(encoder, FrozenLinear, Int8Linear)


def check_device(device: torch.device) -> None:
    if device.type != "cpu":
        raise ValueError(f"dtype int8 is for CPUs, and the device is {device}. Choose the device 'cpu'.")
    if not can_pack(torch.int8):
        raise ValueError("dtype int8 needs an x86 CPU with AVX2.")


def _steps(rows: Tensor, largest: int) -> Tensor:
    """Return each row's float32 scale, which maps its largest magnitude to `largest`: `[..., 1]`."""
    # Not `abs`, which would copy the whole tensor.
    sizes = torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True))
    return sizes.float().clamp_(min=_TINY) / largest
