"""The literal and the imaginative decoder of `zero-shot`: one frozen trunk, asked two different things."""

from ..backbones.trunk import Trunk
from ..configuration import ImaginationConfig
from ..decoding.rules.drafts import PIECE, LiteralDraft
from ..decoding.rules.zero_shot import ZeroShotSimileDraft
from ..decoding.search import Beam
from ..decoding.vocabulary import TrunkVocabulary
from ..settings import Settings
from .base import IMAGINATIVE, Decoders, randoms
from .packed_cache import PackedCache


class PromptedDecoders(Decoders):
    trunk: Trunk

    def __init__(self, config: ImaginationConfig, trunk: Trunk) -> None:
        super().__init__(config, trunk, TrunkVocabulary(trunk, PIECE))

    def _literal_draft(self, max_tokens: int) -> LiteralDraft:
        return LiteralDraft(self.config.literal_first_words.split(), max_tokens)

    def _simile_beams(self, opening: str, settings: Settings) -> list[Beam]:
        return [
            Beam(
                IMAGINATIVE,
                ZeroShotSimileDraft(opening, settings.max_new_tokens),
                random,
                self.config.temperature,
            )
            for random in (randoms(settings) if settings.num_candidates > 1 else [None])
        ]

    def _prompt(self, style: str) -> list[int]:
        return self.trunk.instruction(getattr(self.config, f"{style}_prompt"))

    def _new_cache(self) -> PackedCache:
        return PackedCache(self.trunk)
