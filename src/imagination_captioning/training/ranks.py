"""Several processes on one training run: starting them, dealing out the work, and joining its results."""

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

# One rank may encode for hours, while another finds its share in the cache.
_LONGEST_WAIT = timedelta(days=1)


def start_accelerator(output: Path, trackers: Sequence[str], *, cpu: bool) -> Accelerator:
    installed = [str(tracker) for tracker in get_available_trackers()]
    if missing := [name for name in trackers if name not in installed]:  # accelerate would drop it silently
        raise ValueError(
            f"The tracker {missing[0]!r} is not installed. Installed: {', '.join(installed) or 'none'}."
        )
    # Without `cpu`, each of torchrun's processes on a machine with no GPU takes itself for the only one.
    cpu = cpu or not torch.cuda.is_available()
    waiting = InitProcessGroupKwargs(timeout=_LONGEST_WAIT)
    return Accelerator(
        cpu=cpu, log_with=list(trackers) or None, project_dir=output, kwargs_handlers=[waiting]
    )


def own_share(accelerator: Accelerator, items: Sequence[Item]) -> Sequence[Item]:
    """Every rank's turn comes in order, as when cards are dealt."""
    return items[accelerator.process_index :: accelerator.num_processes]


def encode_on_ranks(features: ImageFeatures, images: Sequence[str], accelerator: Accelerator) -> None:
    """Each rank encodes its share. Then it looks up the rest, and encodes it too if no disk is shared."""
    features.encode_images(own_share(accelerator, images))
    accelerator.wait_for_everyone()
    features.encode_images(images, warn=False)


def join_shares(accelerator: Accelerator, share: Tensor, total: int) -> Tensor:
    """Every rank's rows, in the order that they were dealt in. Gradients flow into this rank's own."""
    ranks = accelerator.num_processes
    if ranks == 1:
        return share
    if share.requires_grad:  # the ranks' gradients are averaged, and here they are parts of one sum
        share.register_hook(lambda gradient: gradient * ranks)
    places = torch.arange(accelerator.process_index, total, ranks, device=share.device)
    rows = share.new_zeros(total, *share.shape[1:]).index_copy(0, places, share.detach())
    return accelerator.reduce(rows, "sum").index_copy(0, places, share)
