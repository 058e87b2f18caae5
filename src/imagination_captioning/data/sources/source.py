"""The definition of a source of captions: where its files are, and how to read them."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ...files.caption_reading import Account
from ...files.folder import Folder
from ..records import Caption, CaptionedImage


class Source(NamedTuple):
    name: str
    description: str
    expects: str  # the layout of its folder, and where to get it; ends every "not found" error
    caption_files: str  # a pattern for the names of the files that `read` chooses from
    read: Callable[[Folder, list[Path]], list[CaptionedImage]]
    terms: str  # those that a model takes on by training on it; see terms.py
    list_files: str = ""  # a pattern for the official split lists, which `read` also opens
    other_release: str = ""  # a pattern for the caption files to read if there is none of `caption_files`
    built_in: Path | None = None  # the folder of a source that ships with the package
    own_captions: Path | None = None  # the folder of a source whose captions ship, but not its images
    downloads: tuple[str, ...] = ()  # URLs: the archive of captions, then the archives of images
    accounts: Callable[[Folder], list[Account]] | None = None  # what was read, where the user's files decide
    extra_columns: tuple[str, ...] = ()  # the columns that only this source's config has
    extra_cells: Callable[[Caption], tuple[str, ...]] = lambda row: ()  # a row's values in them
