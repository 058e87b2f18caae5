"""Cut a stream into batches."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


def batched(items: Iterable[Item], size: int, first: int | None = None) -> Iterator[list[Item]]:
    """Lists of `size`. A smaller `first` one lets whoever is waiting see a result sooner."""
    waiting, wanted = iter(items), first or size
    while batch := list(islice(waiting, wanted)):
        yield batch
        wanted = size
