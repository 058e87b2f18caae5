"""The images that captioners are compared on, and the captions that they must not copy."""

from collections.abc import Sequence
from typing import NamedTuple

from ...data.corpus import caption_copies
from ...data.spec import DataSpec
from ...data.splits import PAPER_SEED, seeded_uniform, split_named
from ...metrics.diversity import training_wordings


class Referenced(NamedTuple):
    """An image to caption, with people's captions of it."""

    path: str
    image_id: str
    references: list[str]


def draw_images(spec: DataSpec, split: str, limit: int | None) -> list[Referenced]:
    """Up to `limit` images of a split, by a lot that is the same for every model and every run."""
    splits = spec.captions()
    if split_named(split) not in splits:
        raise ValueError(f"{spec}: its splits are {', '.join(splits)}, not {split}.")
    images: dict[str, Referenced] = {}
    for row in splits[split_named(split)]:
        path = str(row.image)
        images.setdefault(path, Referenced(path, row.image_id, [])).references.append(row.caption)
    return sorted(images.values(), key=lambda image: seeded_uniform(image.image_id, PAPER_SEED))[:limit]


def training_captions(specs: Sequence[DataSpec]) -> set[str]:
    """The wordings of their train splits, whether or not the images are there."""
    return training_wordings(
        caption
        for spec in specs
        for copy in caption_copies(*spec)
        for image in copy.read(PAPER_SEED)
        if image.split == "train"
        for caption in image.captions
    )
