"""Find a donor: a simile of another image, whose subject or predicate goes into a negative sample."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np

from ...text.words import split_words
from ..records import Caption

# The search for the closest subject covers at most this many captions, so that the total time is linear in a
# split's size. The paper's largest split has 75,509.
BLOCK = 80_000
_TRIES = 64
_MOST_SHARED_WORDS = 250  # the counts are uint8


class Fakes(NamedTuple):
    subject_failure: str
    predicate_failure: str
    grammar_mistake: str


class Parts(NamedTuple):
    """A simile, with its subject and predicate as lower-case words separated by single spaces."""

    row: Caption
    subject: str
    predicate: str
    real_similes: set[str]  # every simile of this image, in that form; no negative sample may equal one
    length: int  # of the caption, in words

    def can_borrow_subject(self, donor: "Parts") -> bool:
        return (
            donor.real_similes is not self.real_similes
            and f"{donor.subject} {self.predicate}" not in self.real_similes
        )

    def can_borrow_predicate(self, donor: "Parts") -> bool:
        return (
            donor.real_similes is not self.real_similes
            and f"{self.subject} {donor.predicate}" not in self.real_similes
        )


Accept = Callable[[Parts], bool]


def into_parts(rows: Sequence[Caption]) -> list[Parts]:
    real_similes: dict[str, set[str]] = defaultdict(set)
    similes = []
    for row in rows:
        subject, predicate = (" ".join(split_words(half)) for half in (row.subject, row.predicate))
        real_similes[row.image_id].add(f"{subject} {predicate}")
        length = count_words(predicate) + (count_words(subject) if row.has_subject else 0)
        similes.append(Parts(row, subject, predicate, real_similes[row.image_id], length))
    return similes


def count_words(words: str) -> int:
    return words.count(" ") + 1


class RandomSubjects:
    """Draws donors at random."""

    def __init__(self, similes: Sequence[Parts], rng: Random) -> None:
        self._rng = rng
        self._similes = rng.sample(similes, len(similes))
        self._distinct = list({simile.subject: simile for simile in self._similes}.values())

    def find(self, accept: Accept) -> Parts | None:
        # If one subject dominates the full list, the deduplicated list still offers the others.
        for pool in filter(None, (self._similes, self._distinct)):
            start = self._rng.randrange(len(pool))
            for back in range(min(_TRIES, len(pool))):
                if accept(pool[start - back]):
                    return pool[start - back]
        return None


class ClosestSubjects:
    """Finds the donor whose subject shares the most distinct words with a given one. Ties break at random."""

    def __init__(self, similes: Sequence[Parts], rng: Random) -> None:
        self._rng = rng
        shuffled = rng.sample(similes, len(similes))
        count = -(-len(shuffled) // BLOCK)
        self._blocks = [_Block(shuffled[first::count]) for first in range(count)]

    def find(self, simile: Parts, accept: Accept) -> Parts | None:
        return self._rng.choice(self._blocks).closest(simile, accept, self._rng)


class _Block:
    """An inverted index of subjects. A search counts each donor's shared words, and takes the highest."""

    def __init__(self, similes: list[Parts]) -> None:
        self._similes = similes
        holders = defaultdict(list)
        self._of_image: dict[str, Any] = defaultdict(list)  # a long list becomes an array below
        self._of_predicate: dict[str, Any] = defaultdict(list)
        for index, simile in enumerate(similes):
            for word in set(simile.subject.split()):
                holders[word].append(index)
            self._of_image[simile.row.image_id].append(index)
            self._of_predicate[simile.predicate].append(index)
        # Common words get a dense uint8 vector: adding one is faster than indexing a few hundred positions.
        self._common, self._rare = {}, {}
        for word, indices in holders.items():
            if len(indices) * 256 > len(similes) > 256:
                self._common[word] = np.bincount(indices, minlength=len(similes)).astype(np.uint8)
            else:
                self._rare[word] = np.array(indices)
        for index_of in (self._of_image, self._of_predicate):
            index_of.update({key: np.array(indices) for key, indices in index_of.items() if len(indices) > 8})

    def closest(self, simile: Parts, accept: Accept, rng: Random) -> Parts | None:
        scores = np.ones(len(self._similes), np.uint8)  # 1 + shared words; 0 rules a donor out
        for word in list(dict.fromkeys(simile.subject.split()))[:_MOST_SHARED_WORDS]:
            if word in self._common:
                scores += self._common[word]
            elif word in self._rare:
                scores[self._rare[word]] += 1
        if simile.row.image_id in self._of_image:
            scores[self._of_image[simile.row.image_id]] = 0
        start = rng.randrange(len(scores))
        for _ in range(_TRIES):
            # Take the first maximum from `start` onwards, wrapping around, to break ties at random.
            best = start + scores[start:].argmax()
            if start and scores[earlier := scores[:start].argmax()] > scores[best]:
                best = earlier
            if not scores[best]:
                break
            donor = self._similes[best]
            if accept(donor):
                return donor
            scores[self._of_predicate[donor.predicate]] = 0
        return None
