"""Write the files of a trained model's folder, each one atomically."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import save
from torch import Tensor
from transformers import PreTrainedConfig

from ..backbones.downloads import WEIGHTS_FILE
from ..storage.atomic import atomic_path


def save_checkpoint(
    folder: Path, weights: Mapping[str, Tensor], config: PreTrainedConfig, in_float32: tuple[str, ...] = ()
) -> None:
    """Save the weights and config. Weights are halved to float16, unless their prefix is in `in_float32`."""
    stored = {
        name: weight.to("cpu", torch.float32 if name.startswith(in_float32) else torch.float16)
        for name, weight in weights.items()
    }
    with atomic_path(folder / WEIGHTS_FILE) as scratch:
        scratch.write_bytes(save(stored))
    with atomic_path(folder / "config.json") as scratch:
        config.to_json_file(scratch)


def save_card(folder: Path, text: str) -> None:
    with atomic_path(folder / "README.md") as scratch:
        scratch.write_text(text, encoding="utf-8")
