"""Which image a sidecar such as cat.txt belongs to. Writing and reading share this rule."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..pictures.images import SUFFIXES


def split_suffix(name: str) -> tuple[str, str]:
    """Return a path without its extension, and the extension in lower case."""
    stem, suffix = os.path.splitext(name)  # noqa: PTH122
    return stem, suffix.lower()


def owners_by_stem(images: Iterable[str]) -> dict[str, str]:
    """Map each path without its extension to its image. Of cat.jpg and cat.png, that is the first by name."""
    return {split_suffix(image)[0]: image for image in sorted(images, reverse=True)}


def sidecar_owners(images: list[str]) -> dict[str, str]:
    """Map each of `images` to the one in its folder that a sidecar of its name belongs to."""
    folders = {Path(image).parent for image in images}
    neighbours = (
        str(file) for folder in folders for file in folder.iterdir() if file.suffix.lower() in SUFFIXES
    )
    owners = owners_by_stem([*images, *neighbours])
    return {image: owners[split_suffix(image)[0]] for image in images}
