"""A scorer's training and validation examples. Test splits are never included.

The pool is fixed, so each caption is encoded once. Each share of it is a seeded random sample, so a larger
share contains a smaller one and reuses its cached features.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from ..data.fakes import make_fakes
from ..data.fakes.mistakes import break_literal
from ..data.records import Caption
from ..data.spec import DataSpec
from ..data.splits import PAPER_SEED, seeded_uniform
from .held_out import held_out
from .scorer_settings import ScorerSettings

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.2, 500  # for a source that has no validation split
_MOST_QUERIES = 1000


class Example(NamedTuple):
    image: str
    captions: tuple[str | None, ...]  # the real caption, then each kind of negative sample or None

    @property
    def texts(self) -> list[str]:
        return [caption for caption in self.captions if caption is not None]


@dataclass
class Pool:
    training: list[Example] = field(default_factory=list)
    tuples: dict[str, list[Example]] = field(default_factory=dict)  # validation examples, by recipe
    queries: dict[str, list[Example]] = field(default_factory=dict)  # held-out literal captions, by source
    sources: list[str] = field(default_factory=list)

    def __iter__(self) -> Iterator[Example]:
        for examples in (self.training, *self.tuples.values(), *self.queries.values()):
            yield from examples

    def keep_only(self, images: set[str]) -> None:
        """Keep only the examples of `images`, and drop any group that becomes empty."""
        self.training = [example for example in self.training if example.image in images]
        for groups in (self.tuples, self.queries):
            for name, examples in list(groups.items()):
                groups[name] = [example for example in examples if example.image in images]
                if not groups[name]:
                    del groups[name]


def gather_pool(settings: ScorerSettings) -> Pool:
    shares = {"paper": settings.paper_share, "hard": settings.hard_share}
    pool = Pool(tuples={recipe: [] for recipe, share in shares.items() if share})
    for source, (training, validation) in _splits_by_source(settings.data).items():
        pool.sources.append(source)
        pool.training += _training_examples(training, settings)
        for recipe in pool.tuples:
            pool.tuples[recipe] += _tuples(validation, recipe, "validation")
        queries = _literal(validation, min(settings.literal_captions, _MOST_QUERIES))
        if len({row.image for row in queries}) > 1:
            pool.queries[source] = [_example(row) for row in queries]
    if not any(pool.tuples.values()):
        _validate_on_training(pool, settings)
    return pool


def _training_examples(rows: list[Caption], settings: ScorerSettings) -> list[Example]:
    """Return every simile and some literal captions. Seeded samples of them get negative samples."""
    paper = _tuples(rows, "paper", "train") if settings.paper_share else []
    hard = _tuples(rows, "hard", "train") if settings.hard_share or settings.mistake_share else []
    examples = [each for each in paper if _is_drawn("paper", each.texts[0], settings.paper_share)]
    # The paper's truncated captions are often grammatical, so the penalty head needs more true mistakes.
    for image, (real, *fakes) in hard:
        if _is_drawn("hard", real, settings.hard_share):
            examples.append(Example(image, (real, *fakes)))
        elif _is_drawn("mistake", real, settings.mistake_share):
            examples.append(Example(image, (real, None, None, fakes[-1])))
    covered = {(example.image, example.captions[0]) for example in examples}
    examples += [_example(row) for row in rows if row.keyword and (row.image, row.caption) not in covered]
    return examples + [
        _example(row, mistake=_is_drawn("mistake", row.caption, settings.mistake_share))
        for row in _literal(rows, settings.literal_captions)
    ]


def _splits_by_source(data: Sequence[str]) -> dict[str, tuple[list[Caption], list[Caption]]]:
    """Return each source's training captions and validation captions."""
    sources: dict[str, tuple[list[Caption], list[Caption]]] = defaultdict(lambda: ([], []))
    for spec in dict.fromkeys(map(DataSpec.parse, data)):
        splits = spec.captions()
        training, validation = splits.get("train", []), splits.get("validation", [])
        chosen = held_out(training, {row.source for row in validation}, _HELD_OUT_SHARE, _MOST_HELD_OUT)
        for row in training:
            sources[row.source][row.image in chosen].append(row)
        for row in validation:
            sources[row.source][1].append(row)
    return sources


def _tuples(rows: list[Caption], recipe: str, split: str) -> list[Example]:
    """Pair each simile with its three negative samples, as IdC-II does."""
    similes = [row for row in rows if row.keyword]
    fakes = make_fakes(similes, recipe, PAPER_SEED, split) if similes else []
    pairs = zip(similes, fakes, strict=True)
    return [Example(str(row.image), (row.caption, *three)) for row, three in pairs if three]


def _literal(rows: list[Caption], most: int) -> list[Caption]:
    """Sample up to `most` literal captions, preferring images with a simile, which are encoded anyway."""
    have_similes = {row.image for row in rows if row.keyword}
    literal = (row for row in rows if not row.keyword)
    return sorted(
        literal, key=lambda row: (row.image not in have_similes, seeded_uniform(row.caption, PAPER_SEED))
    )[:most]


def _example(row: Caption, *, mistake: bool = False) -> Example:
    broken = break_literal(row.caption, Random(row.caption)) if mistake else None
    return Example(str(row.image), (row.caption, None, None, broken))


def _is_drawn(purpose: str, caption: str | None, share: float) -> bool:
    return seeded_uniform(f"{purpose}:{caption}", PAPER_SEED) < share


def _validate_on_training(pool: Pool, settings: ScorerSettings) -> None:
    data = ", ".join(settings.data)
    tuples = [example for example in pool.training if all(example.captions)]
    if not tuples:
        raise ValueError(f"{data}: a scorer needs similes of at least two training pictures, to make fakes.")
    warnings.warn(
        f"{data}: no two validation pictures have similes, so the training similes stand in for them. "
        "The figures and the fitted map will flatter the scorer.",
        stacklevel=1,
    )
    pool.tuples = {"training": tuples}
