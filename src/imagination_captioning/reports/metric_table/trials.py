"""The data that metrics are tested on: an IdC-II split, and the captions that Flickr8k's experts rated.

IdC stands for imagination-driven captioning. Each tuple of IdC-II is a real simile and three negative samples
(fakes): one with a swapped subject, one with a swapped predicate and one with a grammar mistake.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...backbones.caption_features import plain_caption
from ...data.expert_ratings import read_expert_ratings
from ...data.fakes import FAKE_KINDS
from ...data.spec import DataSpec
from ...data.splits import SPLITS
from ...files.split_names import split_named
from ...settings import check_choice


class Pair(NamedTuple):
    """One caption to score against one image."""

    id: str  # the same on every machine
    image: str
    image_id: str
    caption: str
    references: tuple[str, ...]


class FakesTrial(NamedTuple):
    data: str
    split: str
    fakes: str
    pairs: list[Pair]  # each real caption, followed by its three negative samples


class ExpertTrial(NamedTuple):
    pairs: list[Pair]
    ratings: list[tuple[int, ...]]


def fakes_trials(
    data: Sequence[DataSpec], split: str, recipes: Sequence[str], references: str
) -> Iterator[FakesTrial]:
    check_choice("references", references, ("all", "imaginative"))
    split = split_named(split) or split
    check_choice("split", split, SPLITS)
    for spec in dict.fromkeys(data):
        written = defaultdict(list)
        for row in spec.captions().get(split, []):
            if row.keyword or references == "all":
                written[row.image].append(row.caption)
        for recipe in dict.fromkeys(recipes):
            splits = spec.load("idc-ii", fakes=recipe)
            if split not in splits:
                raise ValueError(
                    f"{spec}: its IdC-II has no {split} split, only {', '.join(map(str, splits))}."
                )
            pairs = []
            for row in splits[split].to_list():
                image, real = row["image"]["path"], plain_caption(row["caption"])
                # All four get the same references, without the real caption, which would reveal the answer.
                others = tuple(text for text in written[image] if plain_caption(text) != real)
                pairs += [
                    _pair(image, row["image_id"], row[kind], others, left_out=row["caption"])
                    for kind in ("caption", *FAKE_KINDS)
                ]
            yield FakesTrial(spec.config, split, recipe, pairs)


def expert_trial(location: Path) -> ExpertTrial:
    rated = read_expert_ratings(location)
    pairs = [_pair(each.image, each.image_id, each.caption, each.references) for each in rated]
    return ExpertTrial(pairs, [each.ratings for each in rated])


def _pair(image: str, image_id: str, caption: str, references: tuple[str, ...], left_out: str = "") -> Pair:
    digest = hashlib.sha256(json.dumps([image_id, caption, left_out]).encode()).hexdigest()
    # The id starts with a letter, so that it is never parsed as a number.
    return Pair(f"p{digest[:16]}", image, image_id, caption, references)
