"""What the datasets need to know about a source of captions."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ...files.folder import Folder
from ..records import CaptionedImage


class Source(NamedTuple):
    name: str
    description: str
    expects: str  # the layout of its folder, and where to get it; ends every "not found" error
    caption_files: str  # a pattern for the names of the files that `read` chooses from
    read: Callable[[Folder, list[Path]], list[CaptionedImage]]
    list_files: str = ""  # a pattern for the makers' split lists, which `read` opens too
    built_in: Path | None = None  # the folder of a source that ships with the package
    own_captions: Path | None = None  # the folder of one whose captions ship, but not its images
    downloads: tuple[str, ...] = ()  # the archive of captions, then those of images
