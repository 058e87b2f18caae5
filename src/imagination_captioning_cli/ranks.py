"""Spread a command's images over the processes that torchrun or `accelerate launch` has started.

The first rank alone finds the images, keeps the results and prints. The others only work on what it deals
them. So nothing on disk depends on how many there were, and only the first needs the output's disk.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, Self, TypeVar

import torch
from torch import distributed

Result = TypeVar("Result")
Work = Callable[[Sequence[str]], Sequence[Result]]  # one result for each image, in their order

# The others wait while the first lists millions of files, or builds a dataset.
_LONGEST_WAIT = timedelta(days=1)


class Ranks:
    def __enter__(self) -> Self:
        self.count = int(os.environ["WORLD_SIZE"]) if distributed.is_torchelastic_launched() else 1
        if self.count > 1:  # gloo between GPUs too, since only names and text are sent
            distributed.init_process_group("gloo", timeout=_LONGEST_WAIT)
        self.is_first = self.count == 1 or distributed.get_rank() == 0
        return self

    def __exit__(self, *_: object) -> None:
        if self.count > 1:
            distributed.destroy_process_group()

    def device(self, name: str | None) -> str | None:
        """Each rank of a machine takes a GPU of its own, unless `name` is a particular device."""
        if self.count > 1 and name in (None, "cuda") and torch.cuda.is_available():
            return f"cuda:{int(os.environ['LOCAL_RANK']) % torch.cuda.device_count()}"
        return name

    def map(self, work: Work[Result], images: Sequence[str]) -> Sequence[Result]:
        """On the first rank: what `work(images)` would give, with every rank doing its share."""
        if self.count == 1:
            return work(images)
        own = self._deal([images[rank :: self.count] for rank in range(self.count)])
        shares = self._collect(work(own))
        return [shares[place % self.count][place // self.count] for place in range(len(images))]

    def serve(self, work: Work[Any]) -> None:
        """On the others: take part in each `map`, until `dismiss`."""
        while (own := self._deal(None)) is not None:
            self._collect(work(own))

    def dismiss(self) -> None:
        if self.count > 1:
            self._deal([None] * self.count)

    def _deal(self, shares: list[Any] | None) -> Any:
        received = [None]
        with _one_line_if_lost():
            distributed.scatter_object_list(received, shares, src=0)
        return received[0]

    def _collect(self, own: Sequence[Any]) -> list[Any]:
        shares = [None] * self.count
        with _one_line_if_lost():
            distributed.gather_object(own, shares if self.is_first else None, dst=0)
        return shares


@contextmanager
def _one_line_if_lost() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:  # gloo's, which names only a socket
        raise ConnectionError("Another rank has stopped. The same command goes on from here.") from error
