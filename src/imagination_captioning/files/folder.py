"""A source's folder: finding its caption files and images, and detecting changes to them."""

import hashlib
import os
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path, PureWindowsPath

from ..pictures.images import SUFFIXES
from .sidecar_names import split_suffix

# Caption files are near the top, so a wrong folder is rejected without walking the whole disk.
CAPTION_FILE_DEPTH = 3
_LARGEST_HASHED = 2**28  # a larger caption file is a shard of images, which would take too long


class Folder:
    """An index of a folder's files. `location` is the folder, or the one caption file in it to read."""

    def __init__(self, location: Path, image_roots: Sequence[Path] = ()) -> None:
        if not location.exists():
            raise FileNotFoundError(f"{location}: no such folder.")
        self.chosen_file = location if location.is_file() else None
        self.root = location.parent if self.chosen_file else location
        self.image_roots = image_roots or [self.root]
        self.needs_images = True  # if not, those inside an archive are left there

    def files(self, pattern: str) -> list[Path]:
        """Return the files near the top whose name matches `pattern`, ignoring case, the shallowest first."""
        matches = re.compile(pattern, re.IGNORECASE).fullmatch
        found = [Path(entry) for _, entry in walk(self.root, CAPTION_FILE_DEPTH) if matches(entry.name)]
        return sorted(found, key=lambda path: len(path.parts))

    def find_images(self, name: str, beside: Path | None = None) -> list[str]:
        """Return the images that match `name`, the shallowest first.

        `name` is a path relative to the folder, or the end of one, in any letter case and Unicode form. It
        may lack its extension. An absolute path may come from another machine, so only its end has to match.
        `beside` is the table that has the name, whose own subfolder is tried first.
        """
        name = name.replace("\\", "/")
        if beside and self.root in beside.absolute().parent.parents:
            nearby = posixpath.join(self.relative(beside.absolute().parent), name)
            if found := self.find_images(posixpath.normpath(nearby)):
                return found
        if name in self._images:
            return [self._images[name]]
        wanted = posixpath.normpath(fold(name)).split("/")
        candidates = self._images_by_name.get(wanted[-1])
        if not candidates:
            return []
        shortest = 1 if PureWindowsPath(name).root else len(wanted)
        for length in range(len(wanted), shortest - 1, -1):
            folders = "/".join(["", *wanted[-length:-1], ""])
            if found := [path for parent, path in candidates if parent.endswith(folders)]:
                return found
        return []

    def find_image(self, name: str) -> str | None:
        """Return the first match, or None. Use it where names are unique, so other matches are copies."""
        return next(iter(self.find_images(name)), None)

    def relative(self, file: str | Path) -> str:
        """Return the path of `file`, which was found in this folder, relative to the folder."""
        return str(file).removeprefix(str(self.root)).replace(os.sep, "/").lstrip("/")

    def fingerprint(self, caption_files: Sequence[Path]) -> str:
        """Return a hash that changes with `caption_files`, or with any image's or sidecar's size or mtime."""
        digest = hashlib.sha256()
        for path in caption_files:
            if path.stat().st_size < _LARGEST_HASHED:
                with path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
        stems = {*self._images, *(split_suffix(name)[0] for name in self._images)}
        beside = (path for name, path in self._files.items() if split_suffix(name)[0] in stems)
        for name in (*map(str, caption_files), *beside):
            status = Path(name).stat()
            digest.update(os.fsencode(f"{name}:{status.st_size}:{status.st_mtime_ns}"))
        return digest.hexdigest()

    @cached_property
    def _files(self) -> dict[str, str]:
        """A map from each file's relative path to its absolute path."""
        return {name: entry.path for root in self.image_roots for name, entry in walk(root)}

    @cached_property
    def _images(self) -> dict[str, str]:
        return {name: path for name, path in self._files.items() if split_suffix(name)[1] in SUFFIXES}

    @cached_property
    def _images_by_name(self) -> dict[str, list[tuple[str, str]]]:
        """A map from a folded file name, with or without extension, to each (folded folder, path)."""
        index = defaultdict(list)
        for path in sorted(self._images.values(), key=lambda path: path.count(os.sep)):
            parent, _, name = fold(path).replace(os.sep, "/").rpartition("/")
            index[name].append((parent + "/", path))
            index[name.rpartition(".")[0]].append((parent + "/", path))
        return index


def fold(name: str) -> str:
    """Normalise a name, so that letter case and Unicode form make no difference."""
    return unicodedata.normalize("NFKC", name).casefold()


def walk(
    folder: Path, depth: float = float("inf"), above: frozenset[Path] = frozenset()
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yield each visible file with its relative path. It follows symlinks, which big datasets often use."""
    real = folder.resolve()
    if real in above:
        return
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if entry.name.startswith(".") or entry.name == "__MACOSX":
            continue
        if entry.is_file():
            yield entry.name, entry
        elif depth > 1 and entry.is_dir() and os.access(entry, os.R_OK):
            for name, file in walk(Path(entry), depth - 1, above | {real}):
                yield f"{entry.name}/{name}", file
