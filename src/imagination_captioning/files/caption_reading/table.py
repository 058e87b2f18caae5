"""The form that every shape of captions file is read into."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

# Yields the encoded images that a file holds, each with the place of its record.
HeldImages = Callable[[], Iterator[tuple[str, bytes]]]


class Record(NamedTuple):
    place: str  # such as "line 3", and unique in its table
    cells: dict[str, Any]  # under the file's own names for its columns


@dataclass
class Table:
    path: Path
    format: str  # for the account, such as "a CSV table"
    records: list[Record]
    dropped: Counter[str] = field(default_factory=Counter)  # by what they are, such as "blank rows"
    caption_column: str | None = None  # where the format itself says which column it is
    passed_over: list[str] = field(default_factory=list)  # other lists or sidecars that may be captions
    held_images: HeldImages | None = None
    is_shard: bool = False  # one of a folder's many files, whatever their names
    is_asked_for: bool = False  # the column that the user named was the name of this list, sheet or sidecar


class NotCaptionsError(ValueError):
    """The file is sound, but it is of another kind."""

    def __init__(self, path: Path, kind: str, advice: str = "") -> None:
        super().__init__(f"{path}: {kind}, not a file of captions. {advice}".strip())
