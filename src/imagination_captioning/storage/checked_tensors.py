"""Safetensors files with a checksum. The format itself notices only a wrong length, and not wrong bytes."""

import zlib
from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from .atomic import atomic_path

CHECKSUM = "crc32"  # its key in the metadata


def save_checked(file: Path, tensors: Mapping[str, Tensor], metadata: dict[str, str]) -> None:
    stored = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with atomic_path(file) as scratch:
        scratch.write_bytes(save(stored, metadata | {CHECKSUM: _checksum(stored)}))


def load_checked(file: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    """Return the tensors and the metadata, or raise a `SafetensorError`. A file may have no checksum."""
    with safe_open(file, "pt", backend="pread") as opened:
        tensors = {name: opened.get_tensor(name) for name in opened.offset_keys()}
        metadata = opened.metadata() or {}
    if CHECKSUM in metadata and metadata[CHECKSUM] != _checksum(tensors):
        raise SafetensorError("its checksum does not match")
    return tensors, metadata


def _checksum(tensors: Mapping[str, Tensor]) -> str:
    checksum = 0
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].numpy().data, checksum)
    return f"{checksum:08x}"
