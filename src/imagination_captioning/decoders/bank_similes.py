"""Similes from a bank of likenesses, which knows the comparisons that a small decoder cannot remember.

Candidates come three ways: the likenesses of the subjects that the image finds; the imaginative decoder's
subjects, with the comparisons of the bank's nearest subjects; and the decoder's own similes. The aptness
judge ranks them all.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ..likenesses.search import Sighting
from ..likenesses.table import Likeness
from ..scoring.aptness.evidence import Claim
from ..scoring.aptness.judge import AptnessJudge, sound_claim
from ..scoring.aptness.network import GOOD
from ..text.comparisons import names_a_person
from ..text.lexicon import INSULTS
from ..text.noun_phrases import content_words, head_noun
from .base import Candidates, ScoredSimile
from .request import Request

_FOUND_SUBJECTS = 48
_NEAREST_SUBJECTS = 6
_WIDER_SEARCH = 8  # times as many subjects, when a subject or a topic rules most of them out
_OWN_SUBJECTS = 8  # from the user's table, however far down the image finds them

# What is added to a simile's log-odds of being good, to rank it.
_OWN_BONUS = 2.0  # if it is from the user's table
_TOPIC_WEIGHT = 12.0  # times the cosine between its comparison and the topic

_SAME_COMPARISON = 0.7  # a cosine above which two comparisons are one alternative


class Offer(NamedTuple):
    """A candidate simile."""

    text: str
    reason: str | None = None
    is_own: bool = False  # whether it is from the user's table


class BankSimiles:
    """Finds and ranks the similes for one request."""

    def __init__(self, judge: AptnessJudge, request: Request) -> None:
        self._judge, self._request = judge, request
        self._search = judge.search_with(request.table)
        self._bank = self._search.bank
        self._own = len(self._bank.likenesses) - len(judge.bank.likenesses)  # the user's come first
        self._breadth = _WIDER_SEARCH if request.subject or request.topic else 1

    def best(self, image: Tensor, written: Candidates) -> list[ScoredSimile]:
        """Return the similes to offer for an image, best first, each with its probability of being good.

        Nothing but the final cut depends on how many are asked for.
        """
        sighting = self._search.sight(image.to("cpu", torch.float32))
        offers, claims = self.candidates(sighting, written)
        if not offers:  # the user's subject leaves no sound simile
            return [ScoredSimile(text, 0.0) for text in written.imaginative[:1]]
        logits = self._judge.weigh(self._search, sighting, claims)[:, GOOD]
        comparisons = self._search.meanings([claim.comparison for claim in claims])
        merits = logits + _OWN_BONUS * torch.tensor([offer.is_own for offer in offers])
        if self._request.topic:
            merits += _TOPIC_WEIGHT * self._topicality(comparisons)
        order = merits.argsort(descending=True, stable=True).tolist()
        chosen = _varied(order, claims, comparisons, self._request.num_return_sequences)
        return [
            ScoredSimile(offers[each].text, float(logits[each].sigmoid()), offers[each].reason)
            for each in chosen
        ]

    def candidates(self, sighting: Sighting, written: Candidates) -> tuple[list[Offer], list[Claim]]:
        """Return the sound candidates, with one wording for each claim."""
        found = () if self._request.subject else self._found(sighting, written)
        adapted = (offer for opening in written.openings for offer in self._adapted(sighting, opening))
        offers: dict[Claim, Offer] = {}
        for offer in (*found, *adapted, *map(Offer, written.imaginative)):
            if claim := sound_claim(offer.text):
                offers.setdefault(claim, offer)
        return list(offers.values()), list(offers)

    def _found(self, sighting: Sighting, written: Candidates) -> Iterator[Offer]:
        subjects = sighting.best(_FOUND_SUBJECTS * self._breadth)
        own = self._bank.subject_of[: self._own].unique()
        own = own[sighting.matches[own].argsort(descending=True)[:_OWN_SUBJECTS]]
        said = " ".join([*written.literal[:1], *written.openings])
        # A search that took a person for an ape or a pig would be an insult, whatever the comparison.
        slurs = INSULTS - set(content_words(said)) if names_a_person(said) else frozenset()
        for likeness, is_own in self._likenesses(sighting, torch.cat([own, subjects])):
            if slurs.isdisjoint(content_words(likeness.subject)):
                yield Offer(likeness.simile, likeness.reason, is_own)

    def _adapted(self, sighting: Sighting, opening: str) -> Iterator[Offer]:
        """Finish an opening such as "The cat's fur looks like" with its nearest subjects' comparisons."""
        claim = sound_claim(f"{opening} something new.")
        if claim is None:
            return
        meaning = self._search.meanings([claim.subject])
        _, nearest = self._search.nearest_subjects(meaning, _NEAREST_SUBJECTS * self._breadth)
        for likeness, is_own in self._likenesses(sighting, nearest[0]):
            text = f"{opening} {likeness.comparison}."
            if text.startswith(self._request.opening):  # the user's words may go on past the keyword
                yield Offer(text, likeness.reason, is_own)

    def _likenesses(self, sighting: Sighting, subjects: Tensor) -> Iterator[tuple[Likeness, bool]]:
        numbers, _ = self._bank.likenesses_of(subjects)
        for number in numbers[sighting.usable[numbers]].tolist():
            yield self._bank.likenesses[number], number < self._own

    def _topicality(self, comparisons: Tensor) -> Tensor:
        return comparisons @ self._search.meanings([str(self._request.topic)])[0]


def _varied(order: list[int], claims: Sequence[Claim], comparisons: Tensor, count: int) -> list[int]:
    """Take the first `count` of `order`, passing over those whose comparison has been made already."""
    chosen: list[int] = []
    for index in order:
        if len(chosen) == count:
            break
        noun = head_noun(claims[index].comparison).rstrip("s")
        is_repeat = any(noun == head_noun(claims[each].comparison).rstrip("s") for each in chosen)
        if not (is_repeat or (comparisons[chosen] @ comparisons[index] > _SAME_COMPARISON).any()):
            chosen.append(index)
    return [*chosen, *(index for index in order if index not in chosen)][:count]
