"""The decoders of `paper`, which share a vision tower and nothing else.

The paper calls them LCGen, for literal captions, and IdCGen, for imagination-driven captions (similes).
"""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ...backbones.backbone import SIGLIP, Backbone, backbone_named
from ...backbones.image_encoder import ImageEncoder
from ...backbones.loader import BackboneLoader
from ...backbones.tower import Tower, empty_vision
from ...decoding.rules.base import Rules
from ...decoding.rules.plain import PlainRules
from ..base import Decoders
from ..configuration import DecoderConfig
from ..graphed_cache import Graphs
from ..trained import Tokenized, TrainedDecoders, shifted
from .generator_cache import GeneratorCache
from .text_generator import TextGenerator
from .word_vocabulary import START, WordVocabulary, commonest_words

HEADS = 8  # attention heads in a new decoder


class PaperDecoders(TrainedDecoders):
    KIND = "paper"
    FLOAT32_WEIGHTS = ("tower.",)  # the tower's updates are so small that float16 would round them away

    def __init__(self, config: DecoderConfig, generators: nn.ModuleList) -> None:
        super().__init__(config)
        self.generators: Any = generators
        self.vocabulary = WordVocabulary(config.vocabulary.split())

    @classmethod
    def rule_sets(cls, generators: int) -> Mapping[str, type[Rules]]:
        return {"plain": PlainRules}

    @classmethod
    def new_fields(
        cls, trunk: str | None, captions: Sequence[str], width: int, layers: int, vocabulary_size: int
    ) -> dict[str, Any]:
        backbone = backbone_named(trunk, SIGLIP).pinned()
        return {
            **cls._backbone_fields(backbone, Tower.load(backbone)),
            "literal_prompt": "",
            "generator_width": width,
            "generator_layers": layers,
            "generator_heads": HEADS,
            "vocabulary": " ".join(commonest_words(captions, vocabulary_size)),
        }

    @staticmethod
    def take_over_tower(fields: dict[str, Any], weights: dict[str, Tensor]) -> None:
        """Copy the pretrained tower into a model's config `fields` and `weights`, for fine-tuning."""
        if not fields.get("tower_config"):
            tower = Tower.load(Backbone(fields["trunk"], fields["trunk_revision"]))
            fields["tower_config"] = tower.blueprint()
            weights.update(tower.vision.state_dict(prefix="tower."))

    @classmethod
    def new_weights(cls, config: DecoderConfig) -> dict[str, nn.Module]:
        size = WordVocabulary.size_for(config.vocabulary.split())
        generators = nn.ModuleList(TextGenerator(config, size) for _ in range(config.generators))
        tower = {"tower": empty_vision(config.tower_config)} if config.tower_config else {}
        return {"generators": generators, **tower}

    @classmethod
    def assemble(
        cls, config: DecoderConfig, weights: Mapping[str, Any], backbones: BackboneLoader
    ) -> tuple[ImageEncoder, Decoders]:
        tower = Tower.of(backbones.dual_encoder(config.trunk_backbone))
        if "tower" in weights:
            tower = Tower(weights["tower"], tower.processor, is_pretrained=False)
        return tower, cls(config, weights["generators"])

    @property
    def trainable(self) -> nn.Module:
        return self.generators

    def describe(self, trunk: str) -> str:
        config = self.config
        return (
            f"has {config.generator_layers} layers and {len(config.vocabulary.split()):,} words, "
            f"learnt from scratch on the {'trained' if config.tower_config else 'frozen'} tower of `{trunk}`"
        )

    def use_cuda_graph(self, device: torch.device) -> None:
        raise ValueError("cuda_graph does not work with the paper's decoders.")

    def initialise(self, captions: Sequence[str]) -> None:
        tokenized = self.tokenize(captions)
        for number, generator in enumerate(self.generators):
            generator.initialise(
                [token for _, tokens in self._captions_of(number, tokenized) for token in tokens]
            )

    def read(self, features: Tensor, captions: Sequence[Tokenized]) -> Tensor:
        count, logits = len(self.generators), []
        for number, generator in enumerate(self.generators):
            own = [self._captions_of(number, each) for each in captions]
            # Run on one image even with no captions, since every process needs a gradient for every weight.
            images = [index for index, each in enumerate(own) if each] or [0]
            cache = GeneratorCache([generator])
            logits.append(cache.read(features[images], *cache.pack([shifted(own[p], START) for p in images])))
        # The logits are grouped by generator. Put them back in the order of the captions.
        owners = torch.tensor(
            [decoder % count for own in captions for decoder, tokens in own for _ in tokens]
        )
        return torch.cat(logits)[owners.argsort(stable=True).argsort()]

    def prompt(self, style: str) -> list[int]:
        return [START]

    def new_cache(self, graphs: Graphs | None = None) -> GeneratorCache:
        return GeneratorCache(self.generators)

    def _captions_of(self, generator: int, captions: Tokenized) -> Tokenized:
        """Return the captions that this generator learns, which in 1GEN are all of them."""
        return [caption for caption in captions if caption[0] % len(self.generators) == generator]
