"""Locate the sources that a config names, and read their images, captions and splits."""

import re
import warnings
from pathlib import Path
from typing import NamedTuple

from datasets import DownloadManager

from ..files.caption_reading import Account
from ..files.folder import Folder
from ..text.words import split_words
from .downloads import fetch_archive
from .records import Caption, CaptionedImage
from .sources import SOURCES
from .sources.flickr import photo_number
from .sources.source import Source
from .splits import SPLITS_FILE, apply_splits_file, complete_splits

CONFIGS = (*SOURCES, "all")


class Copy(NamedTuple):
    """A local copy of a source: the source's definition, and the folder that contains its files."""

    source: Source
    folder: Folder

    def read(self, seed: int) -> list[CaptionedImage]:
        files = self._caption_files()
        images = self.source.read(self.folder, files)
        if not any(image.captions for image in images):
            raise ValueError(f"{files[0]}: no captions in it.")
        for splits_file in self.folder.files(SPLITS_FILE):
            if splits_file.parent in (self.folder.root, files[0].parent):
                apply_splits_file(images, splits_file)
                break
        complete_splits(images, seed)
        return images

    def accounts(self) -> list[Account]:
        """Say what is read from a user's own files. The other sources have fixed formats."""
        self._caption_files()
        return self.source.accounts(self.folder) if self.source.accounts else []

    def fingerprint(self) -> str:
        lists = self.folder.files(f"{SPLITS_FILE}|{self.source.list_files}")
        return self.folder.fingerprint([*self._caption_files(), *lists])

    def holds(self, row: Caption) -> bool:
        """Whether `row` can have come from this copy.

        A row names the source of its image, so the captions that ship with the package can name any source.
        """
        return row.source == self.source.name or bool(self.source.own_captions)

    @property
    def place(self) -> Path | str:
        """The folder or source name to show in a message about missing images."""
        if not self.source.own_captions:
            return self.folder.root
        (images,) = self.folder.image_roots
        return self.source.name if images == self.folder.root else images

    def _caption_files(self) -> list[Path]:
        if self.folder.chosen_file:
            return [self.folder.chosen_file]
        if files := self.folder.files(self.source.caption_files) or self.folder.files(
            self.source.other_release
        ):
            return files
        raise FileNotFoundError(f"{self.folder.root}: no caption file here. {_expectation(self.source)}")


def local_copies(config: str, data_dir: str | Path | None) -> list[Copy]:
    """Return the local copies that `config` reads, or an empty list if it has to be downloaded."""
    if config not in CONFIGS:
        raise ValueError(f"Unknown config {config!r}. Choose from: {', '.join(CONFIGS)}.")
    location = None if data_dir is None else Path(data_dir).expanduser().absolute()
    if config == "all":
        return _copies_under(location)
    source = SOURCES[config]
    if source.own_captions:
        return [Copy(source, Folder(source.own_captions, [Folder(location).root] if location else []))]
    if source.built_in and location:
        raise ValueError(
            f"{location}: {config} is built in. To read this folder, name its config, or custom."
        )
    if location := location or source.built_in:
        return [Copy(source, Folder(location))]
    if not source.downloads:
        raise ValueError(f"No folder (data_dir) was given. {_expectation(source)}")
    return []


def download(config: str, manager: DownloadManager, *, images: bool) -> Copy:
    """Download a source from its official site, or find it in the cache of `datasets`."""
    source = SOURCES[config]
    urls = source.downloads if images else source.downloads[:1]
    captions, *image_roots = (fetch_archive(url, manager) for url in urls)
    return Copy(source, Folder(captions, image_roots))


def caption_copies(config: str, data_dir: str | Path | None) -> list[Copy]:
    """Return the copies that `config` reads. If a download is needed, it fetches only the captions."""
    copies = local_copies(config, data_dir) or [download(config, DownloadManager(), images=False)]
    for copy in copies:
        copy.folder.needs_images = False
    return copies


def report_missing(rows: list[Caption], copies: list[Copy]) -> None:
    """Warn about the captions that are dropped because their image is missing. Raise if all of them are."""
    if not any(row.image for row in rows):
        copy = next(copy for copy in copies if copy.holds(rows[0]))
        raise FileNotFoundError(
            f"{copy.place}: no pictures found for the captions, such as {rows[0].image_id}. "
            f'{_expectation(copy.source)} For the captions alone, set missing_images to "keep".'
        )
    for copy in copies:
        if missing := [row.image_id for row in rows if copy.holds(row) and not row.image]:
            warnings.warn(
                f"{copy.place}: dropped {len(missing)} captions of {len(set(missing))} missing pictures, "
                f'such as {missing[0]}. To keep them, set missing_images to "keep".',
                stacklevel=1,
            )


def reconcile_flickr(images: list[CaptionedImage], *, keep_missing: bool) -> None:
    """Resolve the overlap between Flickr8k and Flickr30k, which contains most of Flickr8k's photos.

    A shared photo takes its Flickr8k split, and its duplicate captions are dropped from Flickr30k.
    """
    originals = {photo_number(image.id): image for image in images if image.source == "flickr8k"}
    for image in images:
        if image.source == "flickr30k" and (original := originals.get(photo_number(image.id))):
            image.split = original.split
            if original.path or keep_missing:
                known = [split_words(caption) for caption in original.captions]
                image.captions = [caption for caption in image.captions if split_words(caption) not in known]


def _copies_under(parent: Path | None) -> list[Copy]:
    """Find each source that has a subfolder of `parent` named after it: "coco", "MS-COCO" or "coco2017"."""
    sources = [source for source in SOURCES.values() if not (source.built_in or source.own_captions)]
    hint = f"all expects a folder with any of {', '.join(source.name + '/' for source in sources)} in it."
    if parent is None:
        raise ValueError(f"No folder (data_dir) was given: {hint}")
    children = sorted(child for child in Folder(parent).root.iterdir() if child.is_dir())
    copies = []
    for source in sources:
        named = [child for child in children if source.name in re.sub(r"[\W_]", "", child.name.lower())]
        exact = [child for child in named if child.name.lower() == source.name]
        found = exact or [child for child in named if Folder(child).files(source.caption_files)]
        if len(found) > 1:
            raise ValueError(f"{parent}: both {found[0].name} and {found[1].name} hold {source.name}.")
        copies += [Copy(source, Folder(child)) for child in found]
    if not copies:
        raise FileNotFoundError(f"{parent}: no source here: {hint}")
    return copies


def _expectation(source: Source) -> str:
    return f"The {source.name} config expects {source.expects}."
