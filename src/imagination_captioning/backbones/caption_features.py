"""The inputs of CScorer's heads: a caption's embedding, its tokens' hidden states, and each token's role."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..text.similes import find_keyword

# A token's role, as bit flags. Padding is 0. A literal caption's words are both subject and predicate.
SUBJECT, PREDICATE, END = 1, 2, 4


class CaptionFeatures(NamedTuple):
    """The features of one caption, or of a batch if each tensor has an extra leading axis."""

    embedding: Tensor  # [width]: a unit vector
    states: Tensor  # [tokens, state width]
    roles: Tensor  # [tokens]

    @classmethod
    def stack(cls, captions: Sequence[Self], device: torch.device) -> Self:
        """Stack captions into a batch, padded to the longest."""
        embeddings, states, roles = zip(*captions, strict=True)
        return cls(
            torch.stack(embeddings).to(device),
            pad_sequence(list(states), batch_first=True).to(device, torch.float32),
            pad_sequence(list(roles), batch_first=True).to(device),
        )

    def mean_state(self, role: int) -> Tensor:
        """Return the mean state of each caption's tokens in `role`, or zeros: `[captions, state width]`."""
        chosen = (self.roles & role).bool().float()
        return torch.einsum("ct,ctw->cw", chosen / chosen.sum(1, keepdim=True).clamp(min=1), self.states)


def plain_caption(caption: str) -> str:
    """Normalise what must not affect a score: letter case, spacing and final punctuation."""
    words = unicodedata.normalize("NFC", caption.casefold()).replace("|||", " ").split()
    return " ".join(words).rstrip(".!? ")


def token_roles(caption: str, offsets: Sequence[tuple[int, int]]) -> Tensor:
    """Return each token's role, given its character offsets. The predicate starts at the simile keyword."""
    keyword = find_keyword(caption)
    roles = [
        SUBJECT | PREDICATE if keyword is None else SUBJECT if end <= keyword[0] else PREDICATE
        for _, end in offsets[:-1]
    ]
    return torch.tensor([*roles, END], dtype=torch.uint8)
