"""The folder that a source is read from: its caption files, its images, and whether either has changed."""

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

# Caption files lie near the top, so a wrong folder is refused without a walk of the whole disk.
_CAPTION_FILE_DEPTH = 3


class Folder:
    """`location` is the folder, or the one caption file in it that should be read."""

    def __init__(self, location: Path, image_roots: Sequence[Path] = ()) -> None:
        if not location.exists():
            raise FileNotFoundError(f"{location}: no such folder.")
        self.chosen_file = location if location.is_file() else None
        self.root = location.parent if self.chosen_file else location
        self.image_roots = image_roots or [self.root]

    def files(self, pattern: str) -> list[Path]:
        """The files near the top whose name matches `pattern` in any letter case, the shallowest first."""
        matches = re.compile(pattern, re.IGNORECASE).fullmatch
        found = [Path(entry) for _, entry in _walk(self.root, _CAPTION_FILE_DEPTH) if matches(entry.name)]
        return sorted(found, key=lambda path: len(path.parts))

    def find_images(self, name: str) -> list[str]:
        """The images that `name` can mean, the shallowest first.

        `name` is a path below the folder or the end of one, in any letter case and Unicode form. It may
        lack its suffix. An absolute path may come from another machine, so only its end has to agree.
        """
        name = name.replace("\\", "/")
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
        """For a source whose names are unique, so that a second match is only a copy."""
        return next(iter(self.find_images(name)), None)

    def relative(self, file: str | Path) -> str:
        """The path below the folder of a file that was found in it."""
        return str(file).removeprefix(str(self.root)).replace(os.sep, "/").lstrip("/")

    def fingerprint(self, text_files: Sequence[Path]) -> str:
        """Changes with the content of `text_files`, and when an image is added, moved or rewritten."""
        digest = hashlib.sha256()
        for path in text_files:
            with path.open("rb") as file:
                digest.update(os.fsencode(path) + hashlib.file_digest(file, "sha256").digest())
        for image in self._images.values():
            status = Path(image).stat()
            digest.update(os.fsencode(f"{image}:{status.st_size}:{status.st_mtime_ns}"))
        return digest.hexdigest()

    @cached_property
    def _images(self) -> dict[str, str]:
        """Path below the folder -> absolute path."""
        return {
            name: entry.path
            for root in self.image_roots
            for name, entry in _walk(root)
            if name[name.rfind(".") :].lower() in SUFFIXES
        }

    @cached_property
    def _images_by_name(self) -> dict[str, list[tuple[str, str]]]:
        """Folded file name, with its suffix and without -> each such image's folded folder and its path."""
        index = defaultdict(list)
        for path in sorted(self._images.values(), key=lambda path: path.count(os.sep)):
            parent, _, name = fold(path).replace(os.sep, "/").rpartition("/")
            index[name].append((parent + "/", path))
            index[name.rpartition(".")[0]].append((parent + "/", path))
        return index


def fold(name: str) -> str:
    """One spelling for names that differ only in letter case or Unicode normal form."""
    return unicodedata.normalize("NFKC", name).casefold()


def _walk(
    folder: Path, depth: float = float("inf"), above: frozenset[Path] = frozenset()
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """The visible files with their paths below `folder`. Big datasets are often linked, so links count."""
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
            for name, file in _walk(Path(entry), depth - 1, above | {real}):
                yield f"{entry.name}/{name}", file
