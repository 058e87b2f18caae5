"""Assign each image to train, validation or test: from a list, by the paper's rule, or by a seeded hash."""

import hashlib
from collections import defaultdict
from pathlib import Path, PurePosixPath

from ..files.folder import fold
from ..files.split_names import checked_split
from ..storage.tables import IMAGE_COLUMN, read_table
from ..text.similes import is_imaginative
from .records import CaptionedImage

SPLITS = ("train", "validation", "test")
SPLITS_FILE = r"splits\.csv"
PAPER_SEED = 2021

_HELD_OUT_SHARE = 0.1  # for validation, and again for test
_PAPER_DRAW = 3000


def apply_splits_file(images: list[CaptionedImage], path: Path) -> None:
    """Replace every image's split with the one in the table at `path`, matching by image id or file name."""
    by_name = defaultdict(list)
    for image in images:
        image.split = ""
        file = PurePosixPath(fold(Path(image.path or image.id).name))
        for name in {fold(image.id), file.name, file.stem}:
            by_name[name].append(image)
    for row in read_table(path, {"picture": IMAGE_COLUMN, "split": ("split",)}):
        name = "/".join(filter(None, [row.text("art_style"), row.text("picture")])).replace("\\", "/")
        split = checked_split(row.text("split"), f"{path}, line {row.line}")
        for image in by_name.get(fold(name), []):
            if image.split not in ("", split):
                raise row.error(f"{name} is already in the {image.split} split")
            image.split = split
    if not any(image.split for image in images):
        raise ValueError(f"{path}: it names none of the captioned pictures, such as {images[0].id}.")


def complete_splits(images: list[CaptionedImage], seed: int) -> None:
    """Assign a split to each of one source's images that has none yet."""
    if not any(image.split for image in images):
        is_artemis = images[0].source == "artemis"
        held_out = (is_artemis and _paper_rule(images, seed)) or _hash_rule(images, seed)
        for split, members in held_out.items():
            for image in members:
                image.split = split
    # Images that a split list omits go to train, so that validation and test stay as published.
    for image in images:
        image.split = image.split or "train"


def _paper_rule(images: list[CaptionedImage], seed: int) -> dict[str, list[CaptionedImage]] | None:
    """Sample ArtEmis's held-out paintings as the paper does. Return None if a partial copy has too few."""
    by_similes = defaultdict(list)
    for image in sorted(images, key=lambda image: seeded_uniform(image.id, seed)):
        by_similes[min(4, sum(map(is_imaginative, image.captions)))].append(image)
    literal = [image for image in by_similes[0] if len(image.captions) >= 5]
    if len(by_similes[3]) < _PAPER_DRAW or len(literal) < 2 * _PAPER_DRAW:
        return None
    return {
        "validation": by_similes[3][:_PAPER_DRAW] + literal[:_PAPER_DRAW],
        "test": by_similes[4] + literal[_PAPER_DRAW : 2 * _PAPER_DRAW],
    }


def _hash_rule(images: list[CaptionedImage], seed: int) -> dict[str, list[CaptionedImage]]:
    held_out = defaultdict(list)
    for image in images:
        drawn = seeded_uniform(image.id, seed)
        if drawn < 2 * _HELD_OUT_SHARE:
            held_out["test" if drawn < _HELD_OUT_SHARE else "validation"].append(image)
    # Negative samples borrow text from another image of the same split, so a split needs at least two.
    return {split: members for split, members in held_out.items() if len(members) > 1}


def seeded_uniform(name: str, seed: int) -> float:
    """Return a pseudo-random number in [0, 1) that depends only on `name` and `seed`.

    Sorting or thresholding by it draws a reproducible random sample, whatever the order of the items.
    """
    return int.from_bytes(hashlib.sha256(f"{seed}:{name}".encode()).digest()[:6]) / 2**48
