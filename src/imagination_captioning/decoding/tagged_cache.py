"""A key-value cache in which all the captions of a picture share one sequence.

    | picture | literal prompt | simile prompt | a1 b1 c1 | a2 b2 c2 | b3 c3 | ...

Each token is tagged with its decoder and its caption. It attends to the picture, its decoder's prompt and
its own caption, so it computes what it would in a sequence of its own.
"""

from abc import ABC, abstractmethod

import torch
from torch import Tensor

SHARED = -1  # the tag of a token that every decoder, or every caption, may see
PADDING = -2


class TaggedCache(ABC):
    _tags: Tensor | None = None  # [pictures, length, 2]

    @abstractmethod
    def start(self, features: Tensor, prompts: list[list[int]], average: Tensor | None = None) -> Tensor:
        """Read the pictures and the prompts. Gives each one's last state: `[pictures, decoders, width]`.

        The `average` picture, if there is one, comes last among the pictures.
        """

    @abstractmethod
    def extend(self, tokens: Tensor, tags: Tensor) -> Tensor:
        """Append `[pictures, n]` tokens, tagged `[pictures, n, 2]`. Gives `[pictures, n, width]`."""

    @abstractmethod
    def logits(self, states: Tensor) -> Tensor:
        """Of the next token, from what `start` or `extend` gave."""

    def select(self, pictures: list[int]) -> None:
        """Keep these pictures' sequences, in this order. One that is named twice is copied."""
        assert self._tags is not None
        index = torch.tensor(pictures, device=self._tags.device)
        self._select(index)
        self._tags = self._tags[index]

    @staticmethod
    def pack(sequences: list[list[tuple[int, int, int]]]) -> tuple[Tensor, Tensor]:
        """What `extend` takes, from each sequence's tokens with their decoder and their caption."""
        most = max(1, *map(len, sequences))
        packed = torch.tensor([own + [(0, PADDING, PADDING)] * (most - len(own)) for own in sequences])
        return packed[..., 0], packed[..., 1:]

    @abstractmethod
    def _select(self, index: Tensor) -> None: ...

    def _append(self, tags: Tensor) -> Tensor:
        """Gives what each of the new tokens may see: `[pictures, n, length]`."""
        self._tags = tags if self._tags is None else torch.cat([self._tags, tags], dim=1)
        queries, keys = tags[:, :, None], self._tags[:, None]
        visible = ((keys == queries) | (keys == SHARED)).all(-1)
        return visible.tril(self._tags.shape[1] - tags.shape[1])

    @staticmethod
    def _tag_prompts(prompts: list[list[int]]) -> tuple[Tensor, list[int]]:
        """The tags of the prompts' tokens, and where each prompt ends."""
        tags: list[tuple[int, int]] = []
        ends = []
        for decoder, prompt in enumerate(prompts):
            tags += [(decoder, SHARED)] * len(prompt)
            ends.append(len(tags) - 1)
        return torch.tensor(tags), ends
