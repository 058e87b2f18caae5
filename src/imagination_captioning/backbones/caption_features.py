"""What CScorer's heads read of a caption: its embedding, its tokens' states, and each token's role."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..text.similes import find_keyword

# A token's role, as bits. Padding has none. A literal caption has no halves, so its words are both.
SUBJECT, PREDICATE, END = 1, 2, 4


class CaptionFeatures(NamedTuple):
    """Of one caption, or with a leading axis, of a batch."""

    embedding: Tensor  # [width]: a unit vector
    states: Tensor  # [tokens, state width]
    roles: Tensor  # [tokens]

    @classmethod
    def stack(cls, captions: Sequence[Self], device: torch.device) -> Self:
        """A batch, padded to its longest caption."""
        embeddings, states, roles = zip(*captions, strict=True)
        return cls(
            torch.stack(embeddings).to(device),
            pad_sequence(list(states), batch_first=True).to(device, torch.float32),
            pad_sequence(list(roles), batch_first=True).to(device),
        )

    def mean_state(self, role: int) -> Tensor:
        """The mean over each caption's tokens in that role, or zeros: `[captions, state width]`."""
        chosen = (self.roles & role).bool().float()
        return torch.einsum("ct,ctw->cw", chosen / chosen.sum(1, keepdim=True).clamp(min=1), self.states)


def plain_caption(caption: str) -> str:
    """`caption` without what must not move a score: its letter case, its spacing and its final stop."""
    words = unicodedata.normalize("NFC", caption.casefold()).replace("|||", " ").split()
    return " ".join(words).rstrip(".!? ")


def token_roles(caption: str, offsets: Sequence[tuple[int, int]]) -> Tensor:
    """The role of each token, given the characters that it spans. The keyword opens the predicate."""
    keyword = find_keyword(caption)
    roles = [
        SUBJECT | PREDICATE if keyword is None else SUBJECT if end <= keyword[0] else PREDICATE
        for _, end in offsets[:-1]
    ]
    return torch.tensor([*roles, END], dtype=torch.uint8)
