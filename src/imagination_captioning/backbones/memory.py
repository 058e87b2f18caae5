"""Keep peak memory close to the size of the weights."""

import ctypes
import platform
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import nn
from transformers import AutoConfig

_LIBC, _ = platform.libc_ver()


def load_stock(kind: Any, folder: Path, dtype: torch.dtype, *, vision_layers: bool = True) -> Any:
    """Load a transformers model like `kind.from_pretrained(folder)`, but in less memory.

    `from_pretrained` memory-maps the whole file, which then stays resident beside every weight that is cast
    or packed. Here only the embeddings are mapped, since few of their rows are ever read. A language model's
    token embeddings keep the file's dtype if that is narrower, so the caller must cast what it looks up.

    Without `vision_layers`, the layers of the model's vision tower are neither read nor built.
    """
    weights, tables = {}, {}
    for file in sorted(folder.glob("model*.safetensors")):
        with safe_open(file, "pt", backend="pread") as read, safe_open(file, "pt") as mapped:
            for name in read.offset_keys():
                if not vision_layers and "vision_model.encoder." in name:
                    continue
                # Merely mapping a tensor can bring megabytes around its start into memory.
                stored = (mapped if "embed" in name else read).get_tensor(name)
                weights[name] = stored.to(dtype)
                if name.endswith(".embed_tokens.weight") and stored.itemsize < dtype.itemsize:
                    tables[name.removesuffix(".weight")] = stored
    config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    if not vision_layers:
        config.vision_config.num_hidden_layers = 0
    model = kind.from_pretrained(None, config=config, state_dict=weights, dtype=dtype)
    for name, table in tables.items():
        model.get_submodule(name).weight = nn.Parameter(table)
    return model


def release_freed_memory() -> None:
    """Return freed memory, such as a replaced weight's, to the system. glibc would seldom reuse it."""
    if _LIBC == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
