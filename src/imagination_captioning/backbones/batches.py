"""Split a stream into batches."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


def batched(items: Iterable[Item], size: int, first: int | None = None) -> Iterator[list[Item]]:
    """Yield lists of up to `size` items. A smaller `first` batch gets the user a first result sooner."""
    waiting, wanted = iter(items), first or size
    while batch := list(islice(waiting, wanted)):
        yield batch
        wanted = size
