"""Copy the log-probabilities that the rules need from the device to the host, in one batch per step.

The rules read text, so they run on the host, but copying the whole vocabulary there would be slow. For each
caption, only the most probable tokens are copied, along with those that the rules asked about in earlier
steps. Any other token is fetched on demand.
"""

import math
from collections.abc import Iterable, Iterator

import torch
from torch import Tensor

SHORTLIST = 32  # how many of the most probable tokens are copied for each caption
_BLOCK = 256  # how many more are fetched at a time if those are not enough


class NextToken:
    """The distribution of one caption's next token.

    `conditional` has the log-probabilities given the caption's image, and `unconditional` has those given the
    average image. For an unguided caption they are the same, so guidance has no effect. `table` is the host's
    copy of both for `tokens`, which start with the shortlist: `[2, tokens]`.
    """

    def __init__(
        self,
        conditional: Tensor,
        unconditional: Tensor,
        tokens: list[int],
        table: list[list[float]],
        watched: set[int],
    ) -> None:
        self._conditional, self._unconditional = conditional, unconditional  # [vocabulary], on the device
        self._likeliest = tokens[: min(SHORTLIST, len(conditional))]
        # Maps each token copied so far to its (conditional, unconditional) log-probabilities.
        self._known = dict(zip(tokens, zip(*table, strict=True), strict=True))
        self._watched = watched

    def log_probability(self, token: int) -> float:
        return self._known[token][0]

    def guided(self, token: int, guidance: float) -> float:
        conditional, unconditional = self._known[token]
        return conditional + guidance * (conditional - unconditional)

    def of_any(self, tokens: list[int]) -> float:
        """Return the probability that one of `tokens` comes next."""
        self._watch(tokens)
        return sum(math.exp(self.log_probability(token)) for token in tokens)

    def likeliest_first(self, choices: list[int]) -> Iterator[int]:
        """Yield `choices`, or the whole vocabulary if it is empty, in order of decreasing probability."""
        if choices:
            self._watch(choices)
            yield from sorted(choices, key=self.log_probability, reverse=True)
            return
        yield from self._likeliest
        # The caller nearly always stops within the shortlist, so this sort rarely runs.
        for block in self._conditional.argsort(descending=True).split(_BLOCK):
            rest = [token for token in block.tolist() if token not in self._likeliest]
            self._fetch(rest)
            yield from rest

    def _watch(self, tokens: Iterable[int]) -> None:
        """Fetch those of `tokens` that are missing, and include them in every later step's copy."""
        if unknown := [token for token in tokens if token not in self._known]:
            self._watched.update(unknown)
            self._fetch(unknown)

    def _fetch(self, tokens: list[int]) -> None:
        pairs = zip(self._conditional[tokens].tolist(), self._unconditional[tokens].tolist(), strict=True)
        self._known.update(zip(tokens, pairs, strict=True))


def fetch_next_tokens(
    log_probabilities: Tensor, unconditional_rows: list[int], watched: set[int]
) -> list[NextToken]:
    """Return a `NextToken` for each caption, from `log_probabilities` of shape `[rows, vocabulary]`.

    Caption i has its conditional distribution in row i, and its unconditional one in `unconditional_rows[i]`.
    The tokens in `watched` are copied for every caption. The set grows as the rules ask about other tokens.
    """
    conditional, device = log_probabilities[: len(unconditional_rows)], log_probabilities.device
    likeliest = conditional.topk(min(SHORTLIST, conditional.shape[1])).indices
    asked = torch.tensor([*watched], dtype=torch.long, device=device).expand(len(conditional), -1)
    tokens = torch.cat([likeliest, asked], 1)
    rows = torch.tensor([*enumerate(unconditional_rows)], device=device)
    # [captions, 2, tokens]: the conditional values, then the unconditional ones.
    tables = log_probabilities[rows[:, :, None], tokens[:, None]].tolist()
    return [
        NextToken(conditional[row], log_probabilities[unconditional], each, table, watched)
        for row, (unconditional, each, table) in enumerate(
            zip(unconditional_rows, tokens.tolist(), tables, strict=True)
        )
    ]
