"""Similes from a bank of likenesses, which knows the comparisons that a small decoder cannot remember.

Candidates come three ways: the likenesses of the subjects that the image finds; the imaginative decoder's
subjects, with the comparisons of the bank's nearest subjects; and the decoder's own similes. The aptness
judge ranks them all.
"""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..likenesses.search import Sighting
from ..likenesses.table import Likeness
from ..likenesses.topic import Topic
from ..scoring.aptness.claims import Claim, bare_subject, sound_claim
from ..scoring.aptness.judge import AptnessJudge
from ..scoring.aptness.network import GOOD, PASSABLE
from ..text.comparisons import is_named_in
from ..text.insults import insults_in
from ..text.noun_phrases import head_noun
from ..text.people import names_a_person
from .alternatives import varied
from .candidates import Candidates, ScoredSimile
from .openings import before_keyword
from .request import Request

_FOUND_SUBJECTS = 48
_NEAREST_SUBJECTS = 6
_WIDER_SEARCH = 8  # times as many subjects, when a topic rules most of them out
_OWN_SUBJECTS = 8  # from the user's table, however far down the image finds them

# The user vouches for their own comparisons, so those are ranked by their log-odds of being passable, which
# mostly tell whether the subject is there, plus this.
_OWN_BONUS = 1.5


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
        self._topic = Topic(request.topic, self._search) if request.topic else None
        self._breadth = _WIDER_SEARCH if request.topic else 1

    @torch.inference_mode()
    def best(self, image: Tensor, written: Candidates) -> list[ScoredSimile]:
        """Return the similes to offer for an image, best first, each with its probability of being good.

        Nothing but the final cut depends on how many are asked for. They repeat if there are too few.
        """
        sighting = self._search.sight(image.to("cpu", torch.float32))
        offers, claims = self._candidates(sighting, written)
        if not offers:  # the user's subject leaves no sound simile
            return [
                ScoredSimile(text, 0.0) for text in written.imaginative
            ] * self._request.num_return_sequences
        logits = self._judge.weigh(self._search, sighting, claims)
        phrases = [phrase for claim in claims for phrase in (claim.subject, claim.comparison)]
        subjects, comparisons = self._search.meanings(phrases).unflatten(0, (-1, 2)).unbind(1)
        is_own = torch.tensor([offer.is_own for offer in offers])
        merits = torch.where(is_own, logits[:, PASSABLE] + _OWN_BONUS, logits[:, GOOD])
        if self._topic:
            merits = nn.functional.logsigmoid(merits) + self._topic.log_probabilities(comparisons)
        order = merits.argsort(descending=True, stable=True).tolist()
        chosen = islice(
            cycle(varied(order, claims, subjects, comparisons)), self._request.num_return_sequences
        )
        return [
            ScoredSimile(offers[each].text, float(logits[each, GOOD].sigmoid()), offers[each].reason)
            for each in chosen
        ]

    def _candidates(self, sighting: Sighting, written: Candidates) -> tuple[list[Offer], list[Claim]]:
        """Return the sound candidates, with one wording for each claim."""
        found = () if self._request.subject else self._found(sighting, written)
        adapted = self._adapted(sighting, written.openings)
        offers: dict[Claim, Offer] = {}
        seen = " ".join(written.literal)
        for offer in (*found, *adapted, *map(Offer, written.imaginative)):
            claim = sound_claim(offer.text)
            # What the literal decoder saw in the image is no comparison.
            if claim and (offer.is_own or not is_named_in(head_noun(claim.comparison), seen)):
                offers.setdefault(claim, offer)
        return list(offers.values()), list(offers)

    def _found(self, sighting: Sighting, written: Candidates) -> Iterator[Offer]:
        subjects = sighting.best(_FOUND_SUBJECTS * self._breadth)
        own = self._bank.subject_of[: self._own].unique()
        own = own[sighting.matches[own].argsort(descending=True)[:_OWN_SUBJECTS]]
        said = " ".join([*written.literal[:1], *written.openings])
        # A search that took a person for an ape or a pig would be an insult, whatever the comparison.
        shows_a_person, also_shown = names_a_person(said), insults_in(said)
        for likeness, is_own in self._likenesses(sighting, torch.cat([own, subjects])):
            if not shows_a_person or insults_in(likeness.subject) <= also_shown:
                yield Offer(likeness.simile, likeness.reason, is_own)

    def _adapted(self, sighting: Sighting, openings: Sequence[str]) -> Iterator[Offer]:
        """Finish each opening, such as "The cat's fur looks like", with its nearest subjects' comparisons."""
        if not openings:
            return
        meanings = self._search.meanings([bare_subject(before_keyword(each)) for each in openings])
        _, nearest = self._search.nearest_subjects(sighting, meanings, _NEAREST_SUBJECTS * self._breadth)
        for opening, subjects in zip(openings, nearest, strict=True):
            for likeness, is_own in self._likenesses(sighting, subjects):
                text = f"{opening} {likeness.comparison}."
                if text.startswith(self._request.opening):  # the user's words may go on past the keyword
                    yield Offer(text, likeness.reason, is_own)

    def _likenesses(self, sighting: Sighting, subjects: Tensor) -> Iterator[tuple[Likeness, bool]]:
        numbers, _ = self._bank.likenesses_of(subjects)
        for number in numbers[sighting.usable[numbers]].tolist():
            yield self._bank.likenesses[number], number < self._own
