"""Keep the peak of memory near what the weights need."""

import ctypes
import platform
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import nn
from transformers import AutoConfig

_LIBC, _ = platform.libc_ver()


def load_stock(kind: Any, folder: Path, dtype: torch.dtype) -> Any:
    """`kind.from_pretrained(folder)`, in less memory.

    That would map the whole file, and keep it in memory beside every weight that is then cast or packed.
    Here only the embeddings are mapped, of which few rows are ever read. A language model's stay in
    the file's dtype if that is narrower, so whoever reads them must cast.
    """
    weights, tables = {}, {}
    for file in sorted(folder.glob("model*.safetensors")):
        with safe_open(file, "pt", backend="pread") as read, safe_open(file, "pt") as mapped:
            for name in read.offset_keys():
                stored = mapped.get_tensor(name)  # none of which is read yet
                stays_mapped = "embed" in name and stored.dtype == dtype
                weights[name] = stored if stays_mapped else read.get_tensor(name).to(dtype)
                if name.endswith(".embed_tokens.weight") and stored.itemsize < dtype.itemsize:
                    tables[name.removesuffix(".weight")] = stored
    if not weights:
        raise OSError(f"{folder}: it has no model.safetensors, and no other kind of weights is read.")
    config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    model = kind.from_pretrained(None, config=config, state_dict=weights, dtype=dtype)
    for name, table in tables.items():
        model.get_submodule(name).weight = nn.Parameter(table)
    return model


def release_freed_memory() -> None:
    """glibc keeps the space of a weight or a cache that was replaced, and seldom finds a use for it."""
    if _LIBC == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
