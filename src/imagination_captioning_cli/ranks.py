"""Spread a command's images over the processes (ranks) that torchrun or `accelerate launch` has started.

Only rank 0 finds the images, saves the results and prints. The other ranks just process what it sends them.
Nothing on disk therefore depends on the number of ranks, and only rank 0 needs access to the output.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, Self, TypeVar

import torch
from torch import distributed

Result = TypeVar("Result")
Work = Callable[[Sequence[str]], Sequence[Result]]  # one result for each image, in order

# The other ranks have to wait while rank 0 lists millions of files or builds a dataset.
_LONGEST_WAIT = timedelta(days=1)


def own_device(name: str | None) -> str | None:
    """Return this rank's own GPU, unless `name` is a particular device."""
    if distributed.is_torchelastic_launched() and name in (None, "cuda") and torch.cuda.is_available():
        return f"cuda:{int(os.environ['LOCAL_RANK']) % torch.cuda.device_count()}"
    return name


class Ranks:
    def __enter__(self) -> Self:
        self.count = int(os.environ["WORLD_SIZE"]) if distributed.is_torchelastic_launched() else 1
        if self.count > 1:  # gloo even with GPUs, since only file names and text are sent
            distributed.init_process_group("gloo", timeout=_LONGEST_WAIT)
        self.is_first = self.count == 1 or distributed.get_rank() == 0
        return self

    def __exit__(self, *_: object) -> None:
        if self.count > 1:
            distributed.destroy_process_group()

    def map(self, work: Work[Result], images: Sequence[str]) -> Sequence[Result]:
        """On rank 0, return the result of `work(images)`, with the images split among all ranks."""
        if self.count == 1:
            return work(images)
        own = self._scatter([images[rank :: self.count] for rank in range(self.count)])
        shares = self._gather(work(own))
        return [shares[index % self.count][index // self.count] for index in range(len(images))]

    def serve(self, work: Work[Any]) -> None:
        """On the other ranks, run `work` on this rank's share of each `map`, until rank 0 calls `dismiss`."""
        while (own := self._scatter(None)) is not None:
            self._gather(work(own))

    def dismiss(self) -> None:
        if self.count > 1:
            self._scatter([None] * self.count)

    def _scatter(self, shares: list[Any] | None) -> Any:
        received = [None]
        with _one_line_if_lost():
            distributed.scatter_object_list(received, shares, src=0)
        return received[0]

    def _gather(self, own: Sequence[Any]) -> list[Any]:
        shares = [None] * self.count
        with _one_line_if_lost():
            distributed.gather_object(own, shares if self.is_first else None, dst=0)
        return shares


@contextmanager
def _one_line_if_lost() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:  # gloo's own message names only a socket
        raise ConnectionError("Another rank has stopped. The same command goes on from here.") from error
