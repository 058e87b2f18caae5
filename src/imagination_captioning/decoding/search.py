"""Write many captions of many pictures at once, token by token, under the rules of their drafts."""

import math
from collections import deque
from dataclasses import dataclass, field
from itertools import chain, islice, takewhile
from random import Random

import torch
from torch import Tensor

from .probabilities import SHORTLIST, Chances, fetch_chances
from .rules.drafts import Draft
from .tagged_cache import TaggedCache
from .vocabulary import Vocabulary

_PLAUSIBLE = math.log(0.1)  # a token is in the running if it is a tenth as likely as the best that is allowed


@dataclass(eq=False)
class Row:
    """One caption of one picture. It samples from `random`, or without that takes the best token."""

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
    average_picture: Tensor,
    prompts: list[list[int]],
    rows: list[list[Row]],
    guidance: float,
) -> None:
    """Finish the drafts in `rows`, which has a list for each picture. `prompts` has one for each decoder.

    Guidance favours the words that this picture makes likelier than the average picture does:
    log p + guidance * (log p - log p given the average picture). So a guided caption is read in two
    sequences, behind its picture and behind the average one.
    """
    tags = {row: tag for own in rows for tag, row in enumerate(own)}
    guided = [[row for row in own if row.draft.IS_GUIDED] for own in rows]
    if guidance and any(guided):
        behind = [*range(len(rows)), *[len(rows)] * len(rows)]
        sequences, states = rows + guided, cache.start(features, prompts, average_picture)[behind]
        cache.select(behind)
    else:
        sequences, states = rows, cache.start(features, prompts)
    states = _gather(states, [[row.decoder for row in own] for own in sequences])
    watched: set[int] = set()

    while True:
        # A row's last place is its rival's, and the rows stand in the order of their first places.
        rivals = {row: place for place, row in enumerate(chain.from_iterable(sequences))}
        log_chances = vocabulary.log_chances(cache.logits(states))
        for row, chances in zip(rivals, fetch_chances(log_chances, [*rivals.values()], watched), strict=True):
            _advance(row, vocabulary, chances, guidance)

        sequences = [[row for row in own if not row.draft.done] for own in sequences]
        if not any(sequences):
            return
        if not all(sequences):
            cache.select([number for number, own in enumerate(sequences) if own])
            sequences = [own for own in sequences if own]
        # A draft that has begun again takes a fresh tag, and so no longer sees its first attempt.
        steps = [
            [(row.token, row.decoder, tags[row] + row.draft.attempt * len(rows[0])) for row in own]
            for own in sequences
        ]
        states = _gather(cache.extend(*cache.pack(steps)), [[*range(len(own))] for own in sequences])


def _gather(states: Tensor, columns: list[list[int]]) -> Tensor:
    """Those `columns` of each sequence of `[sequences, n, width]`, in one list."""
    places = [number * states.shape[1] + column for number, own in enumerate(columns) for column in own]
    return states.flatten(0, 1)[torch.tensor(places, device=states.device)]


def _advance(row: Row, vocabulary: Vocabulary, chances: Chances, guidance: float) -> None:
    """Move `row` on by a token."""
    if not row.dictated and (
        words := row.draft.steer(lambda pieces: chances.of_any(vocabulary.find(pieces)))
    ):
        row.dictated.extend(vocabulary.tokenize(words))
    if row.dictated:
        row.token = row.dictated.popleft()
    elif not row.draft.done:
        row.token = _choose(row, vocabulary, chances, guidance)
        row.draft.write(vocabulary.pieces[row.token])


def _choose(row: Row, vocabulary: Vocabulary, chances: Chances, guidance: float) -> int:
    """The rules are slow, so they are asked only about tokens that could win."""

    def is_allowed(token: int) -> bool:
        return chances.log_chance(token) > -math.inf and row.draft.allows(vocabulary.pieces[token])

    def score(token: int) -> float:
        return chances.guided(token, guidance)

    ranked = chances.likeliest_first(vocabulary.find(row.draft.choices()))
    if (first := next(filter(is_allowed, ranked), None)) is None:
        raise RuntimeError(f"The model has no word with which to go on from {row.draft.text!r}.")
    floor = chances.log_chance(first) + _PLAUSIBLE
    others = takewhile(lambda token: chances.log_chance(token) > floor, ranked)
    if row.random is None or not row.draft.is_varied:
        best_first = sorted([first, *islice(others, SHORTLIST - 1)], key=score, reverse=True)
        return next(token for token in best_first if token == first or is_allowed(token))
    tokens = [first, *islice(filter(is_allowed, others), SHORTLIST - 1)]
    best = max(map(score, tokens))
    return row.random.choices(
        tokens, [math.exp((score(token) - best) / row.temperature) for token in tokens]
    )[0]
