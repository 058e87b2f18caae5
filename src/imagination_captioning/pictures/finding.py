"""Find the images among the files and folders that a user names."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from .images import SUFFIXES
from .sources import find_file


def find_images(
    paths: Iterable[Path], report: Callable[[str], None], on_gap: Callable[[Path], None] = lambda _: None
) -> list[str]:
    """Return each image's path once, sorted by name within a folder. Errors are passed to `report`.

    A file named directly is included whatever its suffix. In folders, hidden entries are skipped.
    `on_gap` gets each place from which images may be missing: one that `report` is told of, or one that looks
    like an unmounted drive, which is an empty folder or a broken link.
    """
    images: dict[str, str] = {}  # strings, since a million Path objects would take half a gigabyte
    for path in (find_file(path.expanduser()) for path in paths):
        if not path.exists():
            report(f"{path}: no such file or folder")
            on_gap(path)
            continue
        for image in _walk(path, report, on_gap) if path.is_dir() else [path]:
            images.setdefault(os.path.abspath(image), str(image))  # noqa: PTH100
    return list(images.values())


def _walk(top: Path, report: Callable[[str], None], on_gap: Callable[[Path], None]) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        report(f"{error.filename}: {error.strerror}")
        on_gap(Path(error.filename))

    visited = set()
    for name, subfolders, files in os.walk(top, onerror=unreadable, followlinks=True):
        folder = Path(name)
        if folder.resolve() in visited:  # a symlink to a folder that was already visited
            subfolders.clear()
            continue
        visited.add(folder.resolve())
        subfolders[:] = sorted(subfolder for subfolder in subfolders if not subfolder.startswith("."))
        visible = [name for name in sorted(files) if not name.startswith(".")]
        if not visible and not subfolders:
            on_gap(folder)
        for file in map(folder.joinpath, visible):
            if file.suffix.lower() in SUFFIXES:
                yield file
            elif not os.path.exists(file):  # noqa: PTH110 (Path.exists may raise)
                on_gap(file)
