"""Write many captions of many images at once, token by token, under the rules of their drafts."""

import math
from collections import deque
from dataclasses import dataclass, field
from itertools import chain, islice, takewhile
from random import Random

import torch
from torch import Tensor

from .probabilities import SHORTLIST, NextToken, fetch_next_tokens
from .rules.drafts import Draft
from .tagged_cache import TaggedCache
from .vocabulary import Vocabulary

_PLAUSIBLE = math.log(0.1)  # a token is in the running if it is a tenth as likely as the best that is allowed


@dataclass(eq=False)
class Beam:
    """One caption of one image. It samples from `random`, or without that takes the best token."""

    decoder: int
    draft: Draft
    random: Random | None = None
    temperature: float = 1.0
    token: int = 0  # the last that it wrote
    dictated: deque[int] = field(default_factory=deque)  # in the draft, but not yet in the cache


def decode(
    cache: TaggedCache,
    vocabulary: Vocabulary,
    features: Tensor,
    average_image: Tensor,
    prompts: list[list[int]],
    beams: list[list[Beam]],
    guidance: float,
) -> None:
    """Finish the drafts in `beams`, which has a list for each image. `prompts` has one for each decoder.

    Guidance favours the words that this image makes likelier than the average image does:
    log p + guidance * (log p - log p given the average image). So a guided caption is read in two
    sequences, behind its image and behind the average one.
    """
    tags = {beam: tag for own in beams for tag, beam in enumerate(own)}
    guided = [[beam for beam in own if beam.draft.IS_GUIDED] for own in beams]
    if guidance and any(guided):
        behind = [*range(len(beams)), *[len(beams)] * len(beams)]
        sequences, states = beams + guided, cache.start(features, prompts, average_image)[behind]
        cache.select(behind)
    else:
        sequences, states = beams, cache.start(features, prompts)
    states = _gather(states, [[beam.decoder for beam in own] for own in sequences])
    watched: set[int] = set()

    while True:
        # A beam's last place is its rival's, and the beams stand in the order of their first places.
        rivals = {beam: place for place, beam in enumerate(chain.from_iterable(sequences))}
        log_probabilities = vocabulary.log_probabilities(cache.logits(states))
        for beam, next_token in zip(
            rivals, fetch_next_tokens(log_probabilities, [*rivals.values()], watched), strict=True
        ):
            _advance(beam, vocabulary, next_token, guidance)

        sequences = [[beam for beam in own if not beam.draft.done] for own in sequences]
        if not any(sequences):
            return
        if not all(sequences):
            cache.select([number for number, own in enumerate(sequences) if own])
            sequences = [own for own in sequences if own]
        # A draft that has begun again takes a fresh tag, and so no longer sees its first attempt.
        steps = [
            [(beam.token, beam.decoder, tags[beam] + beam.draft.attempt * len(beams[0])) for beam in own]
            for own in sequences
        ]
        states = _gather(cache.extend(*cache.pack(steps)), [[*range(len(own))] for own in sequences])


def _gather(states: Tensor, columns: list[list[int]]) -> Tensor:
    """Those `columns` of each sequence of `[sequences, n, width]`, in one list."""
    places = [number * states.shape[1] + column for number, own in enumerate(columns) for column in own]
    return states.flatten(0, 1)[torch.tensor(places, device=states.device)]


def _advance(beam: Beam, vocabulary: Vocabulary, next_token: NextToken, guidance: float) -> None:
    """Move `beam` on by a token."""
    if not beam.dictated and (
        words := beam.draft.steer(lambda pieces: next_token.of_any(vocabulary.find(pieces)))
    ):
        beam.dictated.extend(vocabulary.tokenize(words))
    if beam.dictated:
        beam.token = beam.dictated.popleft()
    elif not beam.draft.done:
        beam.token = _choose(beam, vocabulary, next_token, guidance)
        beam.draft.write(vocabulary.pieces[beam.token])


def _choose(beam: Beam, vocabulary: Vocabulary, next_token: NextToken, guidance: float) -> int:
    """The rules are slow, so they are asked only about tokens that could win."""

    def is_allowed(token: int) -> bool:
        return next_token.log_probability(token) > -math.inf and beam.draft.allows(vocabulary.pieces[token])

    def score(token: int) -> float:
        return next_token.guided(token, guidance)

    ranked = next_token.likeliest_first(vocabulary.find(beam.draft.choices()))
    if (first := next(filter(is_allowed, ranked), None)) is None:
        raise RuntimeError(f"The model has no word with which to go on from {beam.draft.text!r}.")
    floor = next_token.log_probability(first) + _PLAUSIBLE
    others = takewhile(lambda token: next_token.log_probability(token) > floor, ranked)
    if beam.random is None or not beam.draft.is_varied:
        best_first = sorted([first, *islice(others, SHORTLIST - 1)], key=score, reverse=True)
        return next(token for token in best_first if token == first or is_allowed(token))
    tokens = [first, *islice(filter(is_allowed, others), SHORTLIST - 1)]
    best = max(map(score, tokens))
    return beam.random.choices(
        tokens, [math.exp((score(token) - best) / beam.temperature) for token in tokens]
    )[0]
