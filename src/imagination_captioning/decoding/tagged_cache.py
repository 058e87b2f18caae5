"""A key-value cache in which all the captions of an image share one sequence.

    | image | literal prompt | simile prompt | a1 b1 c1 | a2 b2 c2 | b3 c3 | ...

Here a, b and c are three captions. Each step appends one token to each, and a has finished after two steps.

Every token has a pair of tags, (decoder, caption). An image token has (SHARED, SHARED), and a prompt token
has (decoder, SHARED). A token attends to an earlier one if each of that one's tags is SHARED or equals its
own. So it sees only the image, its decoder's prompt and its own caption, and its output is the same as in a
separate sequence. The image's keys and values are computed and stored only once.
"""

from abc import ABC, abstractmethod

import torch
from torch import Tensor

SHARED = -1  # makes a token visible to every decoder (as its first tag) or every caption (as its second)
PADDING = -2  # both tags of a padding token, which no real token attends to


class TaggedCache(ABC):
    """The interface that decoding uses. A subclass runs the model and stores the keys and values."""

    _tags: Tensor | None = None  # [images, length, 2]: the (decoder, caption) of every cached token

    @abstractmethod
    def start(self, features: Tensor, prompts: list[list[int]], average: Tensor | None = None) -> Tensor:
        """Prefill the images and prompts, and return each prompt's last state: `[images, decoders, width]`.

        If an `average` image is given, it is added to the batch as the last image.
        """

    @abstractmethod
    def extend(self, tokens: Tensor, tags: Tensor) -> Tensor:
        """Append `[images, n]` tokens with `[images, n, 2]` tags, and return `[images, n, width]` states."""

    @abstractmethod
    def logits(self, states: Tensor) -> Tensor:
        """Return the next token's logits for states from `start` or `extend`."""

    def select(self, images: list[int]) -> None:
        """Keep only the sequences at these indices, in this order. A repeated index copies its sequence."""
        assert self._tags is not None
        index = torch.tensor(images, device=self._tags.device)
        self._select(index)
        self._tags = self._tags[index]

    @staticmethod
    def pack(sequences: list[list[tuple[int, int, int]]]) -> tuple[Tensor, Tensor]:
        """Pad each sequence's (token, decoder, caption) triples into the tokens and tags for `extend`."""
        most = max(1, *map(len, sequences))
        packed = torch.tensor([own + [(0, PADDING, PADDING)] * (most - len(own)) for own in sequences])
        return packed[..., 0], packed[..., 1:]

    @abstractmethod
    def _select(self, index: Tensor) -> None: ...

    def _append(self, tags: Tensor) -> Tensor:
        """Record the new tokens' tags and return their attention mask, `[images, n, length]`."""
        self._tags = tags if self._tags is None else torch.cat([self._tags, tags], dim=1)
        queries, keys = tags[:, :, None], self._tags[:, None]
        visible = ((keys == queries) | (keys == SHARED)).all(-1)
        # Make it causal. The offset is the number of tokens that were already cached.
        return visible.tril(self._tags.shape[1] - tags.shape[1])

    @staticmethod
    def _tag_prompts(prompts: list[list[int]]) -> tuple[Tensor, list[int]]:
        """Return the tags of the concatenated prompts, and the index of each prompt's last token."""
        tags: list[tuple[int, int]] = []
        ends = []
        for decoder, prompt in enumerate(prompts):
            tags += [(decoder, SHARED)] * len(prompt)
            ends.append(len(tags) - 1)
        return torch.tensor(tags), ends
