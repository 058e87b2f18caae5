"""The literal and the imaginative decoder of `default`: one frozen trunk and one prompt, two adapters."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ..backbones.trunk import Trunk
from ..configuration import ImaginationConfig
from ..decoding.rules.drafts import PIECE
from ..decoding.rules.plain import PLAIN_PIECE
from ..decoding.tagged_cache import PADDING
from ..decoding.vocabulary import TrunkVocabulary
from .adapters import Adapters
from .packed_cache import PackedCache
from .trained import Tokenized, TrainedDecoders, shifted


class AdaptedDecoders(TrainedDecoders):
    trunk: Trunk

    def __init__(self, config: ImaginationConfig, trunk: Trunk, adapters: Adapters) -> None:
        usable = PLAIN_PIECE if config.decoding == "plain" else PIECE
        super().__init__(config, trunk, TrunkVocabulary(trunk, usable))
        self.adapters = adapters
        adapters.check_fit(trunk.language)
        # The prompt's last token goes through the adapter, or both decoders would open with the same word.
        *self._instruction, self._cue = trunk.instruction(config.literal_prompt)

    def read(self, features: Tensor, captions: Sequence[Tokenized]) -> Tensor:
        cache = self._new_cache()
        with torch.no_grad():  # no adapter acts on the prefix
            cache.start(features, [])
        tokens, tags = cache.pack([shifted(own, self._cue) for own in captions])
        return cache.logits(cache.extend(tokens, tags)[tags[..., 0] != PADDING])

    def _prompt(self, style: str) -> list[int]:
        return [self._cue]

    def _new_cache(self) -> PackedCache:
        return PackedCache(self.trunk, self._instruction, self.adapters)
