"""Flickr8k-Expert (Hodosh et al. 2013): three people's ratings, from 1 to 4, of captions for test photos."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..files.folder import Folder
from ..storage.text_files import read_lines
from .sources.flickr import FLICKR8K, read_flickr_captions

_RATINGS_FILE = r"expert_?annotations\.(txt|tsv|csv)"
_CAPTION_ID = re.compile(r"(?P<photo>.+)#(?P<number>\d{1,3})")
_RATING = re.compile(r"[1-4](\.0+)?")


class Rated(NamedTuple):
    image: str
    image_id: str
    caption: str
    references: tuple[str, ...]
    ratings: tuple[int, ...]


def read_expert_ratings(location: Path) -> list[Rated]:
    """Read the rated captions. As in published comparisons, a photo's own references are left out."""
    folder = Folder(location.absolute())
    ratings_file = folder.chosen_file or _first(folder, _RATINGS_FILE, "ExpertAnnotations.txt")
    captions_file = _first(folder, FLICKR8K.caption_files, "Flickr8k.token.txt")
    captions = defaultdict(list)  # each photo's captions, in the order of their numbers
    for photo, caption in read_flickr_captions(captions_file):
        captions[photo].append(" ".join(caption.split()))

    rated, absent = [], set()
    for line, photo, described, number, ratings in _rows(ratings_file):
        if photo not in captions or number >= len(captions.get(described, ())):
            unknown = photo if photo not in captions else f"{described}#{number}"
            raise ValueError(f"{ratings_file}, line {line}: {unknown} is not in {captions_file}.")
        caption = captions[described][number]
        if (image := folder.find_image(photo)) is None:
            absent.add(photo)
        elif caption not in captions[photo]:
            rated.append(Rated(image, photo, caption, tuple(captions[photo]), ratings))
    if not rated:
        raise ValueError(f"{ratings_file}: it rates no photo that is in {folder.root}.")
    if absent:
        warnings.warn(
            f"{folder.root}: {len(absent):,} rated photos are missing, such as {min(absent)}. "
            "Tau will not compare with published figures.",
            stacklevel=2,
        )
    return rated


def _first(folder: Folder, pattern: str, usual_name: str) -> Path:
    if not (files := folder.files(pattern)):
        raise FileNotFoundError(f"{folder.root}: no {usual_name} here. It comes in Flickr8k_text.zip.")
    return next((file for file in files if ".token" in file.name.lower()), files[0])


def _rows(file: Path) -> Iterator[tuple[int, str, str, int, tuple[int, ...]]]:
    """Yield (line number, rated photo, the caption's original photo, the caption's number, ratings)."""
    has_begun = False
    for line, text in enumerate(read_lines(file), 1):
        cells = re.findall(r'[^\s,;|"]+', text)
        caption = _CAPTION_ID.fullmatch(cells[1]) if len(cells) > 1 else None
        ratings = tuple(int(cell[0]) for cell in cells[2:] if _RATING.fullmatch(cell))
        if not cells or not (caption or has_begun or len(ratings) >= 3):  # an empty row, a title or a header
            continue
        if not caption or (len(cells), len(ratings)) != (5, 3):
            raise ValueError(f"{file}, line {line}: expected a photo, PHOTO#N and three ratings from 1 to 4.")
        has_begun = True
        yield line, cells[0], caption["photo"], int(caption["number"]), ratings
