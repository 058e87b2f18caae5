"""What the rules need to know of one step's log-probabilities, fetched from the device all at once.

The rules read text, so they run on the host. The work that spans the vocabulary does not: for each caption,
only its likeliest tokens cross over, and those that the rules have asked about before.
"""

import math
from collections.abc import Iterable, Iterator

import torch
from torch import Tensor

SHORTLIST = 32
_BLOCK = 256


class NextToken:
    """Of one caption's next token. Its `rival` is the same caption behind the average image, or itself."""

    def __init__(
        self, own: Tensor, rival: Tensor, tokens: list[int], table: list[list[float]], watched: set[int]
    ) -> None:
        self._own, self._rival = own, rival  # on the device
        self._likeliest = tokens[: min(SHORTLIST, len(own))]
        self._known = dict(zip(tokens, zip(*table, strict=True), strict=True))
        self._watched = watched

    def log_probability(self, token: int) -> float:
        return self._known[token][0]

    def guided(self, token: int, guidance: float) -> float:
        own, rival = self._known[token]
        return own + guidance * (own - rival)

    def of_any(self, tokens: list[int]) -> float:
        """The chance that one of `tokens` comes next."""
        self._watch(tokens)
        return sum(math.exp(self.log_probability(token)) for token in tokens)

    def likeliest_first(self, choices: list[int]) -> Iterator[int]:
        """`choices`, or if there are none, the whole vocabulary."""
        if choices:
            self._watch(choices)
            yield from sorted(choices, key=self.log_probability, reverse=True)
            return
        yield from self._likeliest
        # Nearly always the shortlist is enough, and the whole vocabulary is never sorted.
        for block in self._own.argsort(descending=True).split(_BLOCK):
            rest = [token for token in block.tolist() if token not in self._likeliest]
            self._fetch(rest)
            yield from rest

    def _watch(self, tokens: Iterable[int]) -> None:
        if unknown := [token for token in tokens if token not in self._known]:
            self._watched.update(unknown)
            self._fetch(unknown)

    def _fetch(self, tokens: list[int]) -> None:
        pairs = zip(self._own[tokens].tolist(), self._rival[tokens].tolist(), strict=True)
        self._known.update(zip(tokens, pairs, strict=True))


def fetch_next_tokens(log_probabilities: Tensor, rivals: list[int], watched: set[int]) -> list[NextToken]:
    """`log_probabilities` has a row for each caption, and then more. `rivals` names each caption's rival row.

    `watched` are fetched for every caption. It grows by whatever else the rules ask about.
    """
    own, device = log_probabilities[: len(rivals)], log_probabilities.device
    likeliest = own.topk(min(SHORTLIST, own.shape[1])).indices
    asked = torch.tensor([*watched], dtype=torch.long, device=device).expand(len(own), -1)
    tokens = torch.cat([likeliest, asked], 1)
    rows = torch.tensor([*enumerate(rivals)], device=device)
    tables = log_probabilities[
        rows[:, :, None], tokens[:, None]
    ].tolist()  # [captions, own and rival, tokens]
    return [
        NextToken(own[row], log_probabilities[rival], each, table, watched)
        for row, (rival, each, table) in enumerate(zip(rivals, tokens.tolist(), tables, strict=True))
    ]
