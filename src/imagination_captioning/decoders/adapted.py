"""The decoders of `default` and `artemis`: one frozen language model, with an adapter for each style."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ..backbones.backbone import SMOLVLM, Backbone, backbone_named
from ..backbones.image_encoder import ImageEncoder
from ..backbones.language_model import LanguageModel
from ..backbones.loader import BackboneLoader
from ..backbones.patches import PatchEncoder
from ..backbones.projector import ProjectedEncoder, Projector
from ..backbones.trunk import load_trunk
from ..decoding.rules.base import Rules
from ..decoding.rules.guarded import GuardedRules
from ..decoding.rules.plain import PlainRules
from ..decoding.tagged_cache import PADDING
from ..decoding.vocabulary import SubwordVocabulary
from .adapters import Adapters
from .base import Decoders
from .configuration import DecoderConfig
from .graphed_cache import GraphedCache, Graphs
from .packed_cache import PackedCache
from .trained import Tokenized, TrainedDecoders, shifted


class AdaptedDecoders(TrainedDecoders):
    KIND = "adapted"

    def __init__(self, config: DecoderConfig, language_model: LanguageModel, adapters: Adapters) -> None:
        super().__init__(config)
        adapters.check_fit(language_model.llama)
        self.language_model = language_model
        self.adapters = adapters
        self.vocabulary = SubwordVocabulary(language_model, self.rules.PIECE)
        # The prompt's last token goes through the adapter, or both decoders would open with the same word.
        *self._instruction, self._cue = language_model.instruction(config.literal_prompt)

    @classmethod
    def rule_sets(cls, generators: int) -> Mapping[str, type[Rules]]:
        return {"guarded": GuardedRules, "plain": PlainRules} if generators == 2 else {"plain": PlainRules}

    @classmethod
    def new_fields(cls, trunk: str | None, captions: Sequence[str], rank: int) -> dict[str, Any]:
        backbone = backbone_named(trunk, SMOLVLM).pinned()
        image_encoder, language_model = load_trunk(backbone, vision_layers=False)
        language_model.check_chat_format(backbone.name)
        return {
            **cls._backbone_fields(backbone, image_encoder),
            "adapter_rank": rank,
            "adapter_layers": len(language_model.llama.layers),
            "adapter_shapes": language_model.llama.shapes,
        }

    @staticmethod
    def projector_fields(dual_encoder: Backbone) -> dict[str, Any]:
        """Return the config fields with which the decoders read this backbone's patches."""
        backbone = dual_encoder.pinned()
        _, width = PatchEncoder.load(backbone).shape
        return {
            "patch_encoder": backbone.name,
            "patch_encoder_revision": backbone.revision,
            "patch_width": width,
        }

    @classmethod
    def new_weights(cls, config: DecoderConfig) -> dict[str, nn.Module]:
        weights: dict[str, nn.Module] = {"adapters": Adapters(config)}
        if config.patch_encoder:
            weights["projector"] = Projector(config.patch_width, config.picture_tokens, config.hidden_size)
        return weights

    @classmethod
    def assemble(
        cls, config: DecoderConfig, weights: Mapping[str, Any], backbones: BackboneLoader
    ) -> tuple[ImageEncoder, Decoders]:
        image_encoder: ImageEncoder
        if config.patch_encoder:
            patches = PatchEncoder(backbones.dual_encoder(config.image_backbone))
            image_encoder = ProjectedEncoder(patches, weights["projector"])
            language_model = backbones.language_model(config.trunk_backbone)
        else:
            image_encoder, language_model = backbones.trunk(config.trunk_backbone)
        return image_encoder, cls(config, language_model, weights["adapters"])

    @property
    def trainable(self) -> nn.Module:
        return self.adapters

    def describe(self, trunk: str) -> str:
        return f"is an adapter of rank {self.adapters.rank} on the frozen `{trunk}`"

    def read(self, features: Tensor, captions: Sequence[Tokenized]) -> Tensor:
        cache = self.new_cache()
        # No adapter acts on the prefix, so it needs a gradient only if a projector is being trained.
        with torch.set_grad_enabled(features.requires_grad):
            cache.start(features, [])
        tokens, tags = cache.pack([shifted(own, self._cue) for own in captions])
        return cache.logits(cache.extend(tokens, tags)[tags[..., 0] != PADDING])

    def prompt(self, style: str) -> list[int]:
        return [self._cue]

    def new_cache(self, graphs: Graphs | None = None) -> PackedCache:
        parts = self.language_model, self._instruction, self.adapters
        return GraphedCache(graphs, *parts) if graphs else PackedCache(*parts)
