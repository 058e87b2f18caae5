"""The literal and the imaginative decoder of `default`: one frozen trunk and one prompt, two adapters."""

from collections.abc import Sequence

import torch
from torch import Tensor

from .adapters import Adapters
from .comparisons import shortlist
from .configuration import ImaginationConfig
from .decoders import IMAGINATIVE, Candidates, Decoders, randoms
from .decoding import Row
from .learnt_drafts import LearntLiteralDraft, LearntSimileDraft
from .packed_cache import PADDING, PackedCache
from .settings import Settings
from .trunk import Trunk

Tokens = Sequence[int]


class AdaptedDecoders(Decoders):
    LITERAL_DRAFT = LearntLiteralDraft

    def __init__(self, config: ImaginationConfig, trunk: Trunk, adapters: Adapters) -> None:
        super().__init__(config, trunk)
        self.adapters = adapters
        adapters.attach(trunk)
        # The prompt's last token goes through the adapter, or both decoders would open with the same word.
        *self._instruction, self._cue = trunk.instruction(config.literal_prompt)

    def read(self, features: Tensor, captions: Sequence[Sequence[tuple[int, Tokens]]]) -> Tensor:
        """Teacher forcing. Each picture has its captions, as a decoder and tokens, packed behind one prefix.

        Gives the logits for each of those tokens, in their order: `[tokens, vocabulary]`.
        """
        rows = [
            [
                (token, decoder, number)
                for number, (decoder, tokens) in enumerate(own)
                for token in (self._cue, *tokens[:-1])
            ]
            for own in captions
        ]
        cache = self._new_cache()
        with torch.no_grad():  # no adapter acts on the prefix
            cache.start(features, [])
        tokens, tags = cache.pack(rows)
        return self.trunk.head(cache.extend(tokens, tags)[tags[..., 0] != PADDING])

    def _candidates(self, rows: list[Row], settings: Settings) -> Candidates:
        """Only the similes that are worth scoring."""
        literal, similes = super()._candidates(rows, settings)
        sureness = [row.draft.sureness for row in rows if isinstance(row.draft, LearntSimileDraft)]
        kept = shortlist(similes, sureness, " ".join(literal), settings.num_return_sequences)
        return Candidates(literal, kept)

    def _simile_rows(self, opening: str, settings: Settings) -> list[Row]:
        """The likeliest simile is always among the candidates."""
        limit, temperature = settings.max_new_tokens, self.config.temperature
        return [
            Row(IMAGINATIVE, LearntSimileDraft(opening, limit), random, temperature)
            for random in [None, *randoms(settings)[1:]]
        ]

    def _prompt(self, style: str) -> list[int]:
        return [self._cue]

    def _new_cache(self) -> PackedCache:
        return PackedCache(self.trunk, self._instruction, self.adapters)
