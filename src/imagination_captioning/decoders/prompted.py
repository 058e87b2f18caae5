"""The decoders of `zero-shot`: one frozen language model, with a different prompt for each style."""

from collections.abc import Mapping, Sequence
from random import Random

from torch import nn

from ..backbones.image_encoder import ImageEncoder
from ..backbones.language_model import LanguageModel
from ..backbones.loader import BackboneLoader
from ..decoding.rules.base import Rules
from ..decoding.rules.zero_shot import ZeroShotRules
from ..decoding.vocabulary import SubwordVocabulary
from .base import Decoders
from .configuration import DecoderConfig
from .graphed_cache import GraphedCache, Graphs
from .packed_cache import PackedCache
from .request import Request


class PromptedDecoders(Decoders):
    KIND = "prompted"
    WRONG_DECODING = "Prompted decoders are untrained, so they need generators 2 and guarded decoding."

    def __init__(self, config: DecoderConfig, language_model: LanguageModel) -> None:
        super().__init__(config)
        self.language_model = language_model
        self.vocabulary = SubwordVocabulary(language_model, self.rules.PIECE)

    @classmethod
    def rule_sets(cls, generators: int) -> Mapping[str, type[Rules]]:
        return {"guarded": ZeroShotRules} if generators == 2 else {}

    @classmethod
    def assemble(
        cls, config: DecoderConfig, weights: Mapping[str, nn.Module], backbones: BackboneLoader
    ) -> tuple[ImageEncoder, Decoders]:
        image_encoder, language_model = backbones.trunk(config.trunk_backbone)
        language_model.check_chat_format(config.trunk)
        return image_encoder, cls(config, language_model)

    def prompt(self, style: str) -> list[int]:
        return self.language_model.instruction(getattr(self.config, f"{style}_prompt"))

    def new_cache(self, graphs: Graphs | None = None) -> PackedCache:
        return GraphedCache(graphs, self.language_model) if graphs else PackedCache(self.language_model)

    def _simile_samplers(self, request: Request) -> Sequence[Random | None]:
        """Decode a single candidate greedily. If there are several, sample them all."""
        return request.samplers() if request.num_candidates > 1 else [None]
