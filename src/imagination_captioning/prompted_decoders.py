"""The literal and the imaginative decoder of `zero-shot`: one frozen trunk, asked two different things."""

from random import Random
from typing import NamedTuple

import torch
from torch import Tensor, nn

from .configuration import ImaginationConfig
from .decoding import Row, decode
from .drafts import LiteralDraft
from .settings import Settings, check_choice
from .simile_drafts import SimileDraft
from .trunk import Trunk
from .vocabulary import Vocabulary


class Candidates(NamedTuple):
    """What the decoders wrote for one picture. The list of a decoder that was skipped is empty."""

    literal: list[str]
    imaginative: list[str]


class PromptedDecoders(nn.Module):
    def __init__(self, config: ImaginationConfig, trunk: Trunk) -> None:
        super().__init__()
        self.config = config
        self.trunk = trunk
        self.vocabulary = Vocabulary(trunk)

    def forward(self, features: Tensor, tokens: Tensor, style: str) -> Tensor:
        """One decoder's logits after each of `tokens`, with no cache: `[pictures, n, vocabulary]`."""
        prompt = torch.tensor(self._prompt(style), device=tokens.device).expand(len(tokens), -1)
        text = self.trunk.embed(torch.cat([prompt, tokens], dim=1))
        embeddings = torch.cat([self.trunk.prefix(features), text], dim=1)
        states = self.trunk.language(inputs_embeds=embeddings, use_cache=False).last_hidden_state
        return self.trunk.head(states[:, -tokens.shape[1] :])

    def write(self, features: Tensor, average_picture: Tensor, settings: Settings) -> list[Candidates]:
        """Every caption that `settings` asks for, of every picture, in one batch."""
        opening = " ".join((settings.subject or self.config.imaginative_opening).split()).rstrip(" .,;:!?")
        prompts = {
            "literal": self._prompt("literal"),
            "imaginative": self._prompt("imaginative") + self.trunk.tokenize(f" {opening}"),
        }
        if settings.style != "auto":
            prompts = {settings.style: prompts[settings.style]}
        styles = list(prompts)
        rows = [
            [
                row
                for decoder, style in enumerate(styles)
                for row in self._rows(decoder, style, opening, settings)
            ]
            for _ in features
        ]
        decode(
            self.trunk,
            self.vocabulary,
            features,
            average_picture,
            [*prompts.values()],
            rows,
            settings.guidance,
        )
        return [
            Candidates(
                *(
                    [row.draft.text for row in picture if styles[row.decoder] == style]
                    for style in Candidates._fields
                )
            )
            for picture in rows
        ]

    def _prompt(self, style: str) -> list[int]:
        check_choice("style", style, Candidates._fields)
        return self.trunk.instruction(getattr(self.config, f"{style}_prompt"))

    def _rows(self, decoder: int, style: str, opening: str, settings: Settings) -> list[Row]:
        # Each candidate has a generator of its own, so that what it draws does not depend on the batch.
        randoms: list[Random | None] = [
            Random(f"{settings.seed}/{n}") for n in range(settings.num_candidates)
        ]
        limit = settings.max_new_tokens
        if style == "imaginative":
            randoms = randoms if len(randoms) > 1 else [None]
            return [Row(decoder, SimileDraft(opening, limit), random) for random in randoms]
        # Nothing ranks literal captions, so the likeliest comes first. Others are sampled only if asked for.
        extra = randoms[1 : settings.num_return_sequences] if settings.style == "literal" else []
        first_words = self.config.literal_first_words.split()
        return [Row(decoder, LiteralDraft(first_words, limit), random) for random in [None, *extra]]
