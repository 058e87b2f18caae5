"""What the aptness judge knows about a simile: is its subject there, and does it look like its comparison?

The bank answers both. Its subjects are a vocabulary of things to look for, so they show whether the image
favours this subject or a rival. Its comparisons show what things like this subject are known to look like.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ...likenesses.search import Search, Sighting, corrected
from ...text.lexicon import FIGURES, QUALITIES
from ...text.noun_phrases import content_words, head_noun
from ...text.words import singular
from .claims import Claim

# A trained judge depends on these, and on the order of the measures below.
_SEEN_SUBJECTS = 200  # the image's best matches, which stand for what it shows
_NEIGHBOURS = 24  # the subjects nearest in meaning, whose comparisons are precedents
_SHARP, _BROAD = 0.008, 0.02  # temperatures, in cosines, that turn matches into shares
_NEARNESS_TEMPERATURE = 0.08
_SAME = 0.9999  # a cosine above this is of a text with itself
MEASURES = 51


class Evidence(NamedTuple):
    """The judge's inputs, with a row for each claim."""

    measures: Tensor  # [claims, MEASURES]
    meanings: Tensor  # [claims, 2, meaning width]: of the subject and of the comparison
    appearances: Tensor  # [claims, width]: of the subject, less the mean of all subjects
    image: Tensor  # [claims, width]: less the mean of the landmarks


def gather_evidence(search: Search, sighting: Sighting, claims: Sequence[Claim]) -> Evidence:
    subjects = list(dict.fromkeys(claim.subject for claim in claims))
    owners = torch.tensor([subjects.index(claim.subject) for claim in claims])
    meanings = search.meanings([*subjects, *(claim.comparison for claim in claims)])
    subject, comparison = meanings[: len(subjects)], meanings[len(subjects) :]
    appearances = search.appearances(subjects)
    view = _View(search, sighting)
    nearness, neighbours = search.nearest_subjects(sighting, subject, _NEIGHBOURS)

    measures = [
        view.presence(appearances, subject, nearness, neighbours)[owners],
        view.words([claim.subject for claim in claims]),
        view.words([claim.comparison for claim in claims])[:, :6],
        view.echoes(comparison),
        view.precedents(comparison, nearness, neighbours, owners),
        (subject[owners] * comparison).sum(1, keepdim=True),
        comparison.new_tensor([_wording(claim) for claim in claims]),
    ]
    return Evidence(
        torch.cat(measures, 1),
        search.bank.meanings.widened(torch.stack([subject[owners], comparison], 1)),
        appearances[owners] - search.bank.appearances.mean,
        (sighting.image - search.landmarks.mean(0)).expand(len(claims), -1),
    )


class _View:
    """One image, as the bank sees it."""

    def __init__(self, search: Search, sighting: Sighting) -> None:
        self.search, self.bank, self.sighting = search, search.bank, sighting
        matches, self.seen = sighting.matches, sighting.best(_SEEN_SUBJECTS)
        self.centre, self.spread = matches.mean(), matches.std(correction=0) + 1e-6
        self.top = matches[self.seen[0]]
        self.seen_meanings = search.subject_meanings[self.seen]
        self.shares = torch.stack([(matches[self.seen] / each).softmax(0) for each in (_SHARP, _BROAD)])
        self.gists = self.shares @ self.seen_meanings  # [2, components]: what the image is about
        by_word = search.word_evidence((matches - self.centre) / self.spread, (matches / _SHARP).softmax(0))
        best, mean, share = by_word.T
        self.by_word = torch.stack([best - best.max(), mean, (share + 1e-4).log()], 1)

    def presence(self, appearances: Tensor, meanings: Tensor, nearness: Tensor, neighbours: Tensor) -> Tensor:
        """Measure whether each subject is in the image."""
        image, matches, landmarks = self.sighting.image, self.sighting.matches, self.search.landmarks
        cosines, hubness = appearances @ image, self.search.hubness(appearances)
        own = corrected(cosines, hubness)
        similar_images = (landmarks @ image / 0.03).softmax(0) @ landmarks
        columns = [
            cosines,
            hubness,
            appearances @ similar_images,
            own - self.top,
            (own - self.centre) / self.spread,
            ((matches[self.seen] - own[:, None]) / 0.001).sigmoid().sum(1).log1p(),  # its rank
            *(self.gists @ meanings.T),
            *(self.shares @ self.bank.appearances[self.seen] @ appearances.T),
            (self.seen_meanings[:10] @ meanings.T).amax(0),
            # Whether other ways to say it match too.
            ((nearness / _NEARNESS_TEMPERATURE).softmax(1) * matches[neighbours]).sum(1) - self.top,
            matches[neighbours].mean(1) - own,
            matches[neighbours].amax(1) - own,
            nearness.mean(1),
            self.top.expand_as(own),
            self.gists[0].norm().expand_as(own),
        ]
        return torch.stack(columns, 1)

    def words(self, phrases: list[str]) -> Tensor:
        """Measure each phrase word by word, since one wrong colour or species spoils a subject."""
        rows = {}
        for phrase in set(phrases):
            each = self.by_word[self.search.word_numbers(phrase)]
            head = self.by_word[self.search.word_numbers(head_noun(phrase))[-1]]
            rows[phrase] = torch.cat([head, each.mean(0), each.amin(0), each.amax(0)])
        return torch.stack([rows[phrase] for phrase in phrases])

    def echoes(self, comparisons: Tensor) -> Tensor:
        """Measure whether each comparison is itself in the image, and whether the image's subjects use it."""
        numbers, places = self.bank.likenesses_of(self.seen)
        weights = self.shares[:, places] * self.sighting.usable[numbers]
        cosines = self.bank.meanings.directions(self.bank.comparison_of[numbers]) @ comparisons.T
        used = (weights @ cosines.relu() ** 4 + 1e-4).log()
        named = (self.seen_meanings[:20] @ comparisons.T).amax(0, keepdim=True)
        return torch.cat([self.gists[:1] @ comparisons.T, named, used]).T

    def precedents(self, comparisons: Tensor, nearness: Tensor, neighbours: Tensor, owners: Tensor) -> Tensor:
        """Measure whether the bank compares this subject, or ones like it, to something like this."""
        rows = comparisons.new_zeros(len(comparisons), 7)
        for owner, (near, subjects) in enumerate(zip(nearness, neighbours, strict=True)):
            numbers, places = self.bank.likenesses_of(subjects)
            usable = self.sighting.usable[numbers]
            near, own = near[places] * usable, owners == owner
            alike = comparisons[own] @ self.bank.meanings.directions(self.bank.comparison_of[numbers]).T
            is_itself = (alike > _SAME) & (near > _SAME)
            others = alike.relu() * ~is_itself * usable
            columns = [
                is_itself.any(1),
                is_itself[:, 0],  # an entry lists its best comparison first
                (alike * near).amax(1),
                (others * near).amax(1),
                others.amax(1),
                (others**4 @ (near / _NEARNESS_TEMPERATURE).softmax(0) + 1e-3).log(),
                others.mean(1),
            ]
            rows[own] = torch.stack(columns, 1).float()
        return rows


def _wording(claim: Claim) -> list[float]:
    subject, comparison = content_words(claim.subject), content_words(claim.comparison)
    return [
        min(len(subject), 8) / 4,
        min(len(comparison), 8) / 4,
        float(not (set(subject) - QUALITIES).isdisjoint(comparison)),
        float(singular(head_noun(claim.subject)) in FIGURES),
    ]
