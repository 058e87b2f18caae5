"""Which image a sidecar such as cat.txt belongs to. Writing and reading share this rule."""

import os
from collections.abc import Iterable


def split_suffix(name: str) -> tuple[str, str]:
    """Return a path without its extension, and the extension in lower case."""
    stem, suffix = os.path.splitext(name)  # noqa: PTH122
    return stem, suffix.lower()


def owners_by_stem(images: Iterable[str]) -> dict[str, str]:
    """Map each path without its extension to its image. Of cat.jpg and cat.png, that is the first by name."""
    return {split_suffix(image)[0]: image for image in sorted(images, reverse=True)}
