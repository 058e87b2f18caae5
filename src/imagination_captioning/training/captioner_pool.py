"""A captioner's training and validation examples: images, each with its captions from every source."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..data.records import Caption
from ..data.spec import DataSpec
from ..data.splits import PAPER_SEED, SPLITS, seeded_uniform
from .captioner_settings import CaptionerSettings
from .curation import as_sentence, is_worth_learning
from .held_out import held_out

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 40  # for a source that has no validation split
_MOST_VALIDATED = 100  # images of each source
_MOST_CAPTIONS = 12  # per example, to bound memory; an image with more becomes several examples


class Example(NamedTuple):
    image: str
    source: str
    captions: tuple[str, ...]


@dataclass
class Pool:
    training: list[Example]
    validation: list[Example]
    configs: list[str]  # the dataset configs that contributed captions
    shuffled: list[str]  # the training images, in the order in which `limit` samples them

    def __iter__(self) -> Iterator[Example]:
        yield from self.training
        yield from self.validation

    @property
    def training_images(self) -> list[str]:
        return [example.image for example in self.training]

    def keep_only(self, images: set[str]) -> None:
        self.training = [example for example in self.training if example.image in images]
        self.validation = [example for example in self.validation if example.image in images]
        self.shuffled = [image for image in self.shuffled if image in images]


def gather_pool(settings: CaptionerSettings) -> Pool:
    rows, splits, configs = _read(settings)
    training, validation = (
        [own for image, own in rows.items() if splits[image] == split] for split in ("train", "validation")
    )
    has_validation = {own[0].source for own in validation}
    held_out_images = held_out((own[0] for own in training), has_validation, _HELD_OUT_SHARE, _MOST_HELD_OUT)
    validation += [own for own in training if own[0].image in held_out_images]

    training = [own for own in training if own[0].image not in held_out_images]
    shuffled = sorted(training, key=_sampling_key)[: settings.limit]
    if settings.limit:
        training = shuffled

    by_source = defaultdict(list)
    for own in sorted(validation, key=_sampling_key):
        by_source[own[0].source].append(next(_examples(own)))
    return Pool(
        [example for own in training for example in _examples(own)],
        [example for examples in by_source.values() for example in examples[:_MOST_VALIDATED]],
        configs,
        [str(own[0].image) for own in shuffled],
    )


def _read(settings: CaptionerSettings) -> tuple[dict[str, list[Caption]], dict[str, str], list[str]]:
    """Return each image's captions, each image's split, and the configs that the captions came from.

    If two datasets disagree on an image's split, test wins over validation, and validation over train.
    """
    rows: dict[str, list[Caption]] = defaultdict(list)
    splits: dict[str, str] = {}
    configs: dict[str, None] = {}
    for number, spec in enumerate(dict.fromkeys(map(DataSpec.parse, settings.data))):
        taken = 0
        for split, captions in spec.captions().items():
            for row in captions:
                image = f"{row.source}:{row.image if row.source == 'custom' else row.image_id}"
                splits[image] = max(split, splits.get(image, split), key=SPLITS.index)
                is_wanted = not (number and settings.same_pictures) or image in rows
                if is_wanted and (not settings.curate or is_worth_learning(row, spec.config)):
                    rows[image].append(row)
                    configs[row.source if spec.config == "all" else spec.config] = None
                    taken += split == "train"
        if not taken:
            warnings.warn(f"{spec}: none of its captions is trained on.", stacklevel=1)
    return rows, splits, list(configs)


def _sampling_key(rows: list[Caption]) -> float:
    return seeded_uniform(rows[0].image_id, PAPER_SEED)


def _examples(rows: list[Caption]) -> Iterator[Example]:
    captions = tuple(dict.fromkeys(as_sentence(row.caption) for row in rows))
    parts = -(-len(captions) // _MOST_CAPTIONS)
    for part in range(parts):
        yield Example(str(rows[0].image), rows[0].source, captions[part::parts])
