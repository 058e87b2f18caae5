"""The images that captioners are compared on, and the training captions that are checked for copies."""

from collections.abc import Sequence
from typing import NamedTuple

from ...data.corpus import caption_copies
from ...data.spec import DataSpec
from ...data.splits import PAPER_SEED, seeded_uniform
from ...files.split_names import split_named
from ...metrics.diversity import training_wordings


class Referenced(NamedTuple):
    """An image to caption, with its reference captions."""

    path: str
    image_id: str
    references: list[str]


def draw_images(spec: DataSpec, split: str, limit: int | None) -> list[Referenced]:
    """Return a seeded random sample of up to `limit` images of a split, the same for every model and run."""
    splits = spec.captions()
    if split_named(split) not in splits:
        raise ValueError(f"{spec}: its splits are {', '.join(splits)}, not {split}.")
    images: dict[str, Referenced] = {}
    for row in splits[split_named(split)]:
        path = str(row.image)
        images.setdefault(path, Referenced(path, row.image_id, [])).references.append(row.caption)
    return sorted(images.values(), key=lambda image: seeded_uniform(image.image_id, PAPER_SEED))[:limit]


def training_captions(specs: Sequence[DataSpec]) -> set[str]:
    """Return the normalised captions of the train splits, including those whose images are missing."""
    return training_wordings(
        caption
        for spec in specs
        for copy in caption_copies(*spec)
        for image in copy.read(PAPER_SEED)
        if image.split == "train"
        for caption in image.captions
    )
