"""Measure how often a scorer prefers an apt simile to a tautology, and to an unrelated comparison.

    python benchmarks/simile_preferences.py DIR [SCORER ...]

DIR contains the paintings of `vivid`. Its validation similes are model-labelled (written by a language model,
not by people), and are assumed to be apt.
"""

import sys
from collections.abc import Sequence
from itertools import takewhile
from random import Random
from typing import NamedTuple

import torch

from imagination_captioning.backbones.progress import untracked
from imagination_captioning.data.records import Caption
from imagination_captioning.data.spec import DataSpec
from imagination_captioning.features.scorer_features import CAPTIONS_AT_ONCE, ScorerFeatures
from imagination_captioning.loading import load_scorer_heads
from imagination_captioning.scoring.cscorer import CScorerJudge
from imagination_captioning.text.comparisons import is_tautology
from imagination_captioning.text.lexicon import CONJUNCTIONS, DETERMINERS, NUMBERS, PREPOSITIONS
from imagination_captioning.text.similes import Simile
from imagination_captioning.text.words import split_words

_KEYWORDS = {"looks like": False, "is like": False, "look like": True, "are like": True, "resemble": True}
_DRAWS = 20


class EmptyComparisons(NamedTuple):
    tautology: str
    unrelated: str


def empty_comparisons(rows: Sequence[Caption]) -> list[EmptyComparisons | None]:
    """Make a tautology and an unrelated comparison for each row.

    A row gets None if it is not a plain "X looks like Y", or if no other image has a usable comparison.
    """
    donors: dict[bool, list[Caption]] = {False: [], True: []}  # keyed by whether the subject is plural
    for row in rows:
        if row.keyword in _KEYWORDS:
            donors[_KEYWORDS[row.keyword]].append(row)
    return [_fakes(row, donors[_KEYWORDS[row.keyword]]) if row.keyword in _KEYWORDS else None for row in rows]


def _fakes(row: Caption, donors: list[Caption]) -> EmptyComparisons | None:
    random, opening = Random(row.caption), f"{row.subject} {row.keyword}"
    others = (random.choice(donors) for _ in range(_DRAWS))
    borrowed = (_comparison(other) for other in others if other.image_id != row.image_id)
    unrelated = next((own for own in borrowed if own != _comparison(row) and not _repeats(row, own)), None)
    if not (phrase := _first_noun_phrase(row.subject)) or unrelated is None:
        return None
    noun = " ".join(phrase[-random.randint(1, 2) :])  # one or two words, like a real comparison
    article = "" if _KEYWORDS[row.keyword] else "an " if noun[0] in "aeiou" else "a "
    return EmptyComparisons(f"{opening} {article}{noun}.", f"{opening} {unrelated}")


def _comparison(row: Caption) -> str:
    return row.predicate[len(row.keyword) :].strip()


def _repeats(row: Caption, comparison: str) -> bool:
    return is_tautology(Simile(row.subject, row.keyword, comparison))


def _first_noun_phrase(subject: str) -> list[str]:
    """Return "black dog" for "The black dog leaping over the log". A leading preposition yields no words."""
    words = list(takewhile(lambda word: word not in PREPOSITIONS, split_words(subject)))
    while len(words) > 2 and words[-1].endswith(("ing", "ed")):
        words.pop()
    return [word for word in words if word not in DETERMINERS | NUMBERS | CONJUNCTIONS]


def main(folder, *scorers):
    rows = DataSpec("vivid", folder).captions()["validation"]
    made = [(row, fakes) for row, fakes in zip(rows, empty_comparisons(rows), strict=True) if fakes]
    columns = list(zip(*((row.caption, *fakes) for row, fakes in made), strict=True))
    for name in scorers or ["cscorer"]:
        heads = load_scorer_heads(name)
        features = ScorerFeatures(heads.config.backbone, None, None, untracked)
        features.encode_images(row.image for row, _ in made)
        judge = CScorerJudge(features, heads.to(features.device))
        images = judge.prepare(row.image for row, _ in made)
        apt, *fakes = (judge.details(texts, images.__getitem__, CAPTIONS_AT_ONCE)["raw"] for texts in columns)
        tautology, unrelated = (float(torch.mean((apt > fake).float())) for fake in fakes)
        print(f"{name}, {len(made)} similes: over tautologies {tautology:.3f}, unrelated {unrelated:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
