"""Distributed training: starting the processes (ranks), dividing work among them, and gathering results."""

import os
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import TypeVar

import torch
from accelerate import Accelerator, InitProcessGroupKwargs
from accelerate.tracking import get_available_trackers
from torch import Tensor

from ..features.image_features import ImageFeatures

Item = TypeVar("Item")

# One rank may encode for hours while another, whose share is already cached, waits for it.
_LONGEST_WAIT = timedelta(days=1)


def start_accelerator(output: Path, trackers: Sequence[str], *, cpu: bool) -> Accelerator:
    installed = [str(tracker) for tracker in get_available_trackers()]
    if missing := [name for name in trackers if name not in installed]:  # accelerate would drop it silently
        raise ValueError(
            f"The tracker {missing[0]!r} is not installed. Installed: {', '.join(installed) or 'none'}."
        )
    # Without `cpu`, each torchrun process on a machine with no CUDA assumes that it is the only one.
    can_use_mps = torch.backends.mps.is_available() and os.environ.get("WORLD_SIZE", "1") == "1"
    cpu = cpu or not (torch.cuda.is_available() or can_use_mps)
    waiting = InitProcessGroupKwargs(timeout=_LONGEST_WAIT)
    return Accelerator(
        cpu=cpu, log_with=list(trackers) or None, project_dir=output, kwargs_handlers=[waiting]
    )


def own_share(accelerator: Accelerator, items: Sequence[Item]) -> Sequence[Item]:
    """Return this rank's share of `items`, which are divided round-robin."""
    return items[accelerator.process_index :: accelerator.num_processes]


def encode_on_ranks(features: ImageFeatures, images: Sequence[str], accelerator: Accelerator) -> None:
    """Encode this rank's share, then look up the rest, and encode those too if the disk is not shared."""
    features.encode_images(own_share(accelerator, images))
    accelerator.wait_for_everyone()
    features.encode_images(images, warn=False)


def join_shares(accelerator: Accelerator, share: Tensor, total: int) -> Tensor:
    """Gather all ranks' rows in their order before `own_share`. Gradients flow into this rank's rows only."""
    ranks = accelerator.num_processes
    if ranks == 1:
        return share
    if share.requires_grad:  # the ranks' gradients get averaged, but here they must be summed
        share.register_hook(lambda gradient: gradient * ranks)
    indices = torch.arange(accelerator.process_index, total, ranks, device=share.device)
    rows = share.new_zeros(total, *share.shape[1:]).index_copy(0, indices, share.detach())
    return accelerator.reduce(rows, "sum").index_copy(0, indices, share)
