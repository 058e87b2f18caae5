"""The paper's text generator (Tran and Okatani 2022, section 4.3): a pre-norm transformer decoder.

States are kept flat, as `[tokens, width]`, so that no linear layer computes on padding. They are arranged in
one row per image only for attention. The boolean mask `own` marks where in those rows the tokens belong.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from ..configuration import DecoderConfig

_POSITIONS = 65  # the paper's longest caption


@dataclass
class KeyValues:
    """One layer's keys and values, each `[images, 2, heads, length, head width]`."""

    image: Tensor
    text: Tensor | None = None

    def select(self, index: Tensor) -> "KeyValues":
        return KeyValues(self.image[index], None if self.text is None else self.text[index])


class TextGenerator(nn.Module):
    def __init__(self, config: DecoderConfig, vocabulary_size: int) -> None:
        super().__init__()
        width = config.generator_width
        self.projection = nn.Linear(config.hidden_size, width)
        self.words = nn.Embedding(vocabulary_size, width)
        self.positions = nn.Embedding(_POSITIONS, width)
        self.layers: Any = nn.ModuleList(
            Layer(width, config.generator_heads) for _ in range(config.generator_layers)
        )
        self.norm = nn.LayerNorm(width)
        self.head = nn.Linear(width, vocabulary_size)

    @torch.no_grad()
    def initialise(self, tokens: Sequence[int]) -> None:
        """Initialise a new generator for the training `tokens`, which saves steps that a short run needs.

        The output bias starts at each word's log-frequency. The embeddings start large enough that the
        layers' outputs do not swamp them.
        """
        counts = torch.tensor(tokens, dtype=torch.long).bincount(minlength=self.head.out_features) + 0.5
        self.head.bias.copy_((counts / counts.sum()).log())
        self.words.weight.normal_(std=1.0)
        self.positions.weight.normal_(std=0.3)

    def image_key_values(self, features: Tensor) -> list[KeyValues]:
        """Return each layer's cross-attention keys and values, given `[images, tokens, tower width]`."""
        image = self.projection(features.to(self.projection.weight))
        return [KeyValues(layer.to_picture.keys_and_values(image)) for layer in self.layers]

    def forward(self, tokens: Tensor, own: Tensor, visible: Tensor, key_values: list[KeyValues]) -> Tensor:
        """Return the logits after each of the `tokens` that `own` selects: `[own tokens, vocabulary]`.

        `tokens` and `own` are `[images, n]`, and the attention mask `visible` is `[images, n, length]`. The
        new keys and values are appended to `key_values`.
        """
        positions = (visible.sum(-1) - 1).clamp(max=_POSITIONS - 1)
        states = self.words(tokens[own]) + self.positions(positions[own])
        for layer, cached in zip(self.layers, key_values, strict=True):
            states = layer(states, own, visible, cached)
        return self.head(self.norm(states))


class Layer(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.text_norm, self.to_text = nn.LayerNorm(width), Attention(width, heads)
        self.picture_norm, self.to_picture = nn.LayerNorm(width), Attention(width, heads)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, states: Tensor, own: Tensor, visible: Tensor, cached: KeyValues) -> Tensor:
        normed = self.text_norm(states)
        new = self.to_text.keys_and_values(normed, own)
        cached.text = new if cached.text is None else torch.cat([cached.text, new], dim=3)
        states = states + self.to_text(normed, own, cached.text, visible[:, None])
        states = states + self.to_picture(self.picture_norm(states), own, cached.image)
        return states + self.feed_forward(states)


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.output = nn.Linear(width, width)

    def keys_and_values(self, states: Tensor, own: Tensor | None = None) -> Tensor:
        """Project `states`, which are `[images, n, width]`, or `[own tokens, width]` if `own` is given."""
        both = self.key_value(states)
        rows = both if own is None else _in_rows(both, own)
        return rows.unflatten(-1, (2, self.heads, -1)).permute(0, 2, 3, 1, 4)

    def forward(self, states: Tensor, own: Tensor, cached: Tensor, mask: Tensor | None = None) -> Tensor:
        queries = _in_rows(self.query(states), own).unflatten(-1, (self.heads, -1)).transpose(1, 2)
        keys, values = cached.unbind(1)
        mixed = nn.functional.scaled_dot_product_attention(queries, keys, values, mask)
        return self.output(mixed.transpose(1, 2).flatten(2)[own])


def _in_rows(flat: Tensor, own: Tensor) -> Tensor:
    """Scatter `[own tokens, width]` into `[images, n, width]`, with zeros elsewhere."""
    return flat.new_zeros(*own.shape, flat.shape[-1]).index_put((own,), flat)
