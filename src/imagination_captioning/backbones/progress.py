"""The callback through which a long job reports progress, whatever displays it."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Track(Protocol):
    def __call__(self, items: Iterable[Item], total: int, description: str, /) -> Iterable[Item]:
        """Yield `items` unchanged, and report progress as they are consumed."""


def untracked(items: Iterable[Item], total: int, description: str, /) -> Iterable[Item]:
    return items
