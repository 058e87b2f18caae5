"""Match the images of two caption files: by id or path, by file stem, or by COCO number."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable

from ..pictures.images import SUFFIXES
from .caption_writers import coco_number

Names = tuple[str, ...]  # all the names that a file uses for one image

_COCO_NUMBER = re.compile(r"(?:coco_[a-z]+\d{4}_)?0*(\d+)(?:\.0)?")  # pandas writes 139 as 139.0


def match_images(ours: Iterable[Names], theirs: Iterable[Names]) -> dict[Names, Names]:
    """Map each image in `ours` to the same image in `theirs`, leaving out those without a match.

    Names are compared in increasingly loose forms. A form that fits two images of one file matches neither.
    """
    ours, theirs = list(ours), list(theirs)
    matches: dict[Names, Names] = {}
    taken: set[Names] = set()
    for spell in (_path, _folder_and_stem, _stem, _number):
        if len(matches) == min(len(ours), len(theirs)):
            break
        their_images = _by_spelling(theirs, spell)
        for spelling, image in _by_spelling(ours, spell).items():
            other = their_images.get(spelling)
            if other is not None and image not in matches and other not in taken:
                matches[image] = other
                taken.add(other)
    return matches


def shown_name(image: Names) -> str:
    """Return an image's first name, with an escape for any byte of it that is not UTF-8."""
    return image[0].encode(errors="backslashreplace").decode()


def _by_spelling(images: list[Names], spell: Callable[[str], str]) -> dict[str, Names]:
    owners = defaultdict(set)
    for image in images:
        for name in image:
            owners[spell(name)].add(image)
    return {spelling: found.pop() for spelling, found in owners.items() if spelling and len(found) == 1}


def _path(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./")


def _folder_and_stem(name: str) -> str:
    path = "/".join(_path(name).casefold().split("/")[-2:])
    stem, dot, suffix = path.rpartition(".")
    return stem if dot + suffix in SUFFIXES else path


def _stem(name: str) -> str:
    return _folder_and_stem(name).rpartition("/")[2]


def _number(name: str) -> str:
    number = _COCO_NUMBER.fullmatch(_stem(name))
    if number:
        return number[1]
    vizwiz_id = coco_number(_path(name).rpartition("/")[2])
    return "" if vizwiz_id is None else str(vizwiz_id)
