"""Write many captions of many pictures at once, token by token, under the rules of their drafts."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random

import torch
from torch import Tensor

from .drafts import Draft
from .tagged_cache import TaggedCache
from .vocabulary import Vocabulary

_PLAUSIBLE = math.log(0.1)  # a token is in the running if it is a tenth as likely as the best that is allowed
_SHORTLIST = 32


@dataclass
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
    log p + guidance * (log p - log p given the average picture). So each caption is read in two views,
    behind its picture and behind the average one.
    """
    views, sequences = 1, list(range(len(rows)))
    if guidance and any(row.draft.IS_GUIDED for row in rows[0]):
        views, sequences = 2, sequences + [len(rows)] * len(rows)
        features = torch.cat([features, average_picture[None].to(features)])
    states = cache.start(features, prompts)[sequences]
    cache.select(sequences)
    states = states[:, [row.decoder for row in rows[0]]]  # [views * pictures, captions, width]
    active = [dict(enumerate(picture)) for picture in rows]  # by their tag in the cache

    while True:
        log_chances = vocabulary.log_chances(cache.logits(states)).unflatten(0, (views, -1))
        for picture, captions in enumerate(active):
            for place, row in enumerate(captions.values()):
                _advance(row, vocabulary, log_chances[:, picture, place], guidance)

        active = [{tag: row for tag, row in captions.items() if not row.draft.done} for captions in active]
        if not any(active):
            return
        if not all(active):
            cache.select([sequence for sequence, captions in enumerate(active * views) if captions])
            active = [captions for captions in active if captions]
        # A draft that has begun again takes a fresh tag, and so no longer sees its first attempt.
        steps = [
            [
                (row.token, row.decoder, tag + row.draft.attempt * len(rows[0]))
                for tag, row in captions.items()
            ]
            for captions in active
        ]
        states = cache.extend(*cache.pack(steps * views))


def _advance(row: Row, vocabulary: Vocabulary, log_chances: Tensor, guidance: float) -> None:
    """Move `row` on by a token. `log_chances` is `[views, vocabulary]`."""
    own, average = log_chances[0], log_chances[-1]
    if not row.dictated and (
        words := row.draft.steer(lambda pieces: own[vocabulary.find(pieces)].exp().sum().item())
    ):
        row.dictated.extend(vocabulary.tokenize(words))
    if row.dictated:
        row.token = row.dictated.popleft()
    elif not row.draft.done:
        tokens = _plausible_tokens(row.draft, vocabulary, own)
        guided = own[tokens] + guidance * row.draft.IS_GUIDED * (own[tokens] - average[tokens])
        if row.random is None or not row.draft.is_varied:
            row.token = tokens[int(guided.argmax())]
        else:
            weights = (guided / row.temperature).softmax(-1).tolist()
            (row.token,) = row.random.choices(tokens, weights=weights)
        row.draft.write(vocabulary.pieces[row.token])


def _plausible_tokens(draft: Draft, vocabulary: Vocabulary, log_chances: Tensor) -> list[int]:
    plausible: list[int] = []
    floor = -math.inf
    for token, log_chance in _likeliest_first(log_chances, vocabulary.find(draft.choices())):
        if log_chance <= floor or len(plausible) == _SHORTLIST:
            break
        if draft.allows(vocabulary.pieces[token]):
            plausible.append(token)
            floor = max(floor, log_chance + _PLAUSIBLE)
    if not plausible:
        raise RuntimeError(f"The model has no word with which to go on from {draft.text!r}.")
    return plausible


def _likeliest_first(log_chances: Tensor, choices: list[int]) -> Iterator[tuple[int, float]]:
    if choices:
        yield from sorted(zip(choices, log_chances[choices].tolist(), strict=True), key=lambda pair: -pair[1])
        return
    # Nearly always the shortlist is enough, and the whole vocabulary is never sorted.
    for start, end in ((0, _SHORTLIST), (_SHORTLIST, len(log_chances))):
        best = log_chances.topk(min(end, len(log_chances)))
        yield from zip(best.indices[start:].tolist(), best.values[start:].tolist(), strict=True)
