"""A key-value cache in which all the captions of an image share one sequence.

    | image | literal prompt | simile prompt | a1 b1 c1 | a2 b2 c2 | b3 c3 | ...

Each token is tagged with its decoder and its caption. It attends to the image, its decoder's prompt and
its own caption, so it computes what it would in a sequence of its own.
"""

from abc import ABC, abstractmethod

import torch
from torch import Tensor

SHARED = -1  # the tag of a token that every decoder, or every caption, may see
PADDING = -2


class TaggedCache(ABC):
    _tags: Tensor | None = None  # [images, length, 2]

    @abstractmethod
    def start(self, features: Tensor, prompts: list[list[int]], average: Tensor | None = None) -> Tensor:
        """Read the images and the prompts. Gives each one's last state: `[images, decoders, width]`.

        The `average` image, if there is one, comes last among the images.
        """

    @abstractmethod
    def extend(self, tokens: Tensor, tags: Tensor) -> Tensor:
        """Append `[images, n]` tokens, tagged `[images, n, 2]`. Gives `[images, n, width]`."""

    @abstractmethod
    def logits(self, states: Tensor) -> Tensor:
        """Of the next token, from what `start` or `extend` gave."""

    def select(self, images: list[int]) -> None:
        """Keep these images' sequences, in this order. One that is named twice is copied."""
        assert self._tags is not None
        index = torch.tensor(images, device=self._tags.device)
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
        """Gives what each of the new tokens may see: `[images, n, length]`."""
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
