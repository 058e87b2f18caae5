"""The decoding loop, which writes all the captions of a batch of images together, one token per step.

Each caption is a `Beam`, whose `Draft` contains its text and the rules for what may come next. This is not
beam search: beams are independent, and none is pruned. All the beams of an image share one sequence in the
key-value cache (see tagged_cache.py), so one forward pass advances them all.
"""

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

# A token competes only if it is over a tenth as probable as the most probable allowed token. Otherwise
# guidance and sampling could promote nonsense.
_LOG_MIN_RATIO = math.log(0.1)


@dataclass(eq=False)
class Beam:
    """One caption of one image. It samples its tokens with `random`, or is greedy if that is None."""

    decoder: int
    draft: Draft
    random: Random | None = None
    temperature: float = 1.0
    guidance: float | None = None  # its own strength, in place of the one that `decode` is given
    token: int = 0  # the latest token, which is the next step's input
    dictated: deque[int] = field(default_factory=deque)  # forced tokens: in the draft, not yet in the cache

    @property
    def is_done(self) -> bool:
        return self.draft.done


def decode(
    cache: TaggedCache,
    vocabulary: Vocabulary,
    features: Tensor,
    average_image: Tensor,
    prompts: list[list[int]],
    beams: list[list[Beam]],
    guidance: float,
) -> None:
    """Complete the drafts in place. `beams` has one list per image, and `prompts` has one per decoder.

    Classifier-free guidance favours the tokens that this image makes more probable than the average image
    does: log p + guidance * (log p - log p given the average image). So a guided beam runs in two sequences:
    a conditional one that starts with its image, and an unconditional one that starts with the average.
    """
    tags = {beam: tag for group in beams for tag, beam in enumerate(group)}
    strengths = {
        beam: guidance * beam.draft.IS_GUIDED if beam.guidance is None else beam.guidance for beam in tags
    }
    guided = [[beam for beam in group if strengths[beam]] for group in beams]
    # `sequences[i]` lists the beams that run in sequence i of the cache.
    if any(guided):
        # The average image comes last. Copy it once per image, to start that image's unconditional sequence.
        prefixes = [*range(len(beams)), *[len(beams)] * len(beams)]
        sequences, states = beams + guided, cache.start(features, prompts, average_image)[prefixes]
        cache.select(prefixes)
    else:
        sequences, states = beams, cache.start(features, prompts)
    # Each beam starts from the last state of its decoder's prompt.
    states = _gather(states, [[beam.decoder for beam in group] for group in sequences])
    watched: set[int] = set()  # the tokens that the rules have asked about so far

    while True:
        # `states` has a row per beam and sequence, with the conditional rows first. A dict keeps each key's
        # first position and last value. So the keys are in the order of the conditional rows, and each value
        # is the beam's unconditional row, or its only row if it is not guided.
        unconditional_rows = {beam: row for row, beam in enumerate(chain.from_iterable(sequences))}
        log_probabilities = vocabulary.log_probabilities(cache.logits(states))
        for beam, next_token in zip(
            unconditional_rows,
            fetch_next_tokens(log_probabilities, [*unconditional_rows.values()], watched),
            strict=True,
        ):
            _advance(beam, vocabulary, next_token, strengths[beam])

        # Drop the finished beams, and then the sequences that have no beam left.
        sequences = [[beam for beam in group if not beam.is_done] for group in sequences]
        if not any(sequences):
            return
        if not all(sequences):
            cache.select([number for number, group in enumerate(sequences) if group])
            sequences = [group for group in sequences if group]
        # Feed each beam's new token to the model. A restarted draft gets an unused caption tag, which hides
        # its earlier attempt from it.
        steps = [
            [(beam.token, beam.decoder, tags[beam] + beam.draft.attempt * len(beams[0])) for beam in group]
            for group in sequences
        ]
        states = _gather(cache.extend(*cache.pack(steps)), [[*range(len(group))] for group in sequences])


def _gather(states: Tensor, columns: list[list[int]]) -> Tensor:
    """Pick the given `columns` of each sequence: `[sequences, n, width]` to `[picked, width]`."""
    rows = [number * states.shape[1] + column for number, group in enumerate(columns) for column in group]
    return states.flatten(0, 1)[torch.tensor(rows, device=states.device)]


def _advance(beam: Beam, vocabulary: Vocabulary, next_token: NextToken, guidance: float) -> None:
    """Set `beam.token` to the next token that its draft forces, or else to the model's choice."""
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
    """Return the best-scoring token that the draft allows, or a sampled one if the beam samples.

    The rules are slow, so they are only asked about tokens that could win.
    """

    def is_allowed(token: int) -> bool:
        return next_token.log_probability(token) > -math.inf and beam.draft.allows(vocabulary.pieces[token])

    def score(token: int) -> float:
        return next_token.guided(token, guidance)

    ranked = next_token.likeliest_first(vocabulary.find(beam.draft.choices()))
    if (first := next(filter(is_allowed, ranked), None)) is None:
        raise RuntimeError(f"The model has no word with which to go on from {beam.draft.text!r}.")
    floor = next_token.log_probability(first) + _LOG_MIN_RATIO
    others = takewhile(lambda token: next_token.log_probability(token) > floor, ranked)
    if beam.random is None or not beam.draft.is_varied:
        # Greedy: sort by guided score first, so that the rules can stop at the first token they allow.
        best_first = sorted([first, *islice(others, SHORTLIST - 1)], key=score, reverse=True)
        return next(token for token in best_first if token == first or is_allowed(token))
    # Sampling: draw from the softmax of the allowed tokens' guided scores.
    tokens = [first, *islice(filter(is_allowed, others), SHORTLIST - 1)]
    best = max(map(score, tokens))
    return beam.random.choices(
        tokens, [math.exp((score(token) - best) / beam.temperature) for token in tokens]
    )[0]
