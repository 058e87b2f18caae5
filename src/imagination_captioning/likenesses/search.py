"""Search a bank for the subjects that an image shows, or that mean nearly the same as a phrase."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from ..text.noun_phrases import content_words
from .bank import Bank

# Some subjects are close to nearly every image. A subject's hubness, its mean cosine with its nearest few
# landmarks, is partly taken off its cosines, as in CSLS (Conneau et al. 2018).
_HUB_LANDMARKS, _HUB_WEIGHT = 3, 0.3
_LANDMARKS_AT_ONCE = 32
_FEWEST_TO_AVERAGE = 3  # shrinks the mean match of a rare word towards 0


class Sighting(NamedTuple):
    """How well each of a bank's subjects matches one image."""

    image: Tensor  # [width]
    matches: Tensor  # [subjects]: cosines, corrected for hubness
    usable: Tensor  # [likenesses]: a mask
    is_left: Tensor  # [subjects]: whether any of its likenesses is usable

    def best(self, count: int) -> Tensor:
        return self.matches.topk(min(count, len(self.matches))).indices


class Search:
    """`landmarks` are embeddings of typical images: `[landmarks, width]`."""

    def __init__(self, bank: Bank, landmarks: Tensor) -> None:
        self.bank, self.landmarks = bank, landmarks

    def sight(self, image: Tensor, image_id: str = "") -> Sighting:
        """Match every subject to an image. What was written for `image_id` is left out, as if it were new."""
        bank = self.bank
        matches = corrected(bank.appearances.dot(image[None])[:, 0], self._hubness)
        usable = bank.not_written_for(image_id)
        is_left = torch.zeros_like(matches, dtype=torch.bool).index_fill(0, bank.subject_of[usable], True)
        return Sighting(image, matches.where(is_left, matches.median()), usable, is_left)

    def hubness(self, appearances: Tensor) -> Tensor:
        return _nearest(appearances @ self.landmarks.T).mean(1)

    def nearest_subjects(self, sighting: Sighting, meanings: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """Return the cosines and the numbers of the subjects nearest to each meaning: `[meanings, count]`."""
        cosines = (meanings @ self.subject_meanings.T) * sighting.is_left
        return cosines.topk(min(count, len(self.bank.subjects)))

    def meanings(self, phrases: Sequence[str]) -> Tensor:
        """Return each phrase's meaning as a unit vector, from the bank if it is there."""
        bank = self.bank
        return bank.meanings.for_texts([each.lower() for each in phrases], bank.embed.meaning).directions(
            slice(None)
        )

    def appearances(self, subjects: Sequence[str]) -> Tensor:
        bank = self.bank
        return bank.appearances.for_texts([each.lower() for each in subjects], bank.embed.appearance)[:]

    def word_numbers(self, phrase: str) -> list[int]:
        """Return the rows of `word_evidence` for a phrase's words. The last row is for unknown words."""
        numbers = self._word_index[0]
        return [numbers.get(word, -1) for word in content_words(phrase)] or [-1]

    def word_evidence(self, standard_matches: Tensor, shares: Tensor) -> Tensor:
        """Sum up, for each word, the subjects that contain it: `[words + 1, 3]`.

        The columns are their best match, their mean match and their total of `shares`.
        """
        numbers, words, subjects = self._word_index
        zeros, matches = standard_matches.new_zeros(len(numbers) + 1), standard_matches[subjects]
        best = zeros.scatter_reduce(0, words, matches, "amax")
        mean = zeros.index_add(0, words, matches) / (
            words.bincount(minlength=len(zeros)) + _FEWEST_TO_AVERAGE
        )
        return torch.stack([best, mean, zeros.index_add(0, words, shares[subjects])], 1)

    @cached_property
    def subject_meanings(self) -> Tensor:
        return self.bank.meanings.directions(slice(len(self.bank.subjects)))

    @cached_property
    def _hubness(self) -> Tensor:
        parts = (
            _nearest(self.bank.appearances.dot(part)) for part in self.landmarks.split(_LANDMARKS_AT_ONCE)
        )
        return _nearest(torch.cat([*parts], 1)).mean(1)

    @cached_property
    def _word_index(self) -> tuple[dict[str, int], Tensor, Tensor]:
        """The words' numbers, and the word and the subject of each occurrence."""
        numbers: dict[str, int] = {}
        words, subjects = [], []
        for number, subject in enumerate(self.bank.subjects):
            for word in dict.fromkeys(content_words(subject)):
                words.append(numbers.setdefault(word, len(numbers)))
                subjects.append(number)
        return numbers, torch.tensor(words, dtype=torch.long), torch.tensor(subjects, dtype=torch.long)


def corrected(cosines: Tensor, hubness: Tensor) -> Tensor:
    return cosines - _HUB_WEIGHT * hubness


def _nearest(cosines: Tensor) -> Tensor:
    return cosines.topk(min(_HUB_LANDMARKS, cosines.shape[1])).values
