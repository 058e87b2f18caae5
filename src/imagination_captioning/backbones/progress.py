"""How a long job shows its progress, without knowing who is watching."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Track(Protocol):
    def __call__(self, items: Iterable[Item], total: int, description: str, /) -> Iterable[Item]:
        """Give `items` back, and count them as they pass."""


def untracked(items: Iterable[Item], total: int, description: str, /) -> Iterable[Item]:
    return items
