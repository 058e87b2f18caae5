"""The decoders of `paper`: LCGen and IdCGen, which share a vision tower and nothing else."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ...backbones.tower import Tower
from ...configuration import ImaginationConfig
from ..trained import Tokenized, TrainedDecoders, shifted
from .generator_cache import GeneratorCache
from .text_generator import TextGenerator
from .word_vocabulary import START, WordVocabulary


def new_generators(config: ImaginationConfig) -> nn.ModuleList:
    """The weights of the decoders, or none for another kind."""
    size = WordVocabulary.size_for(config.vocabulary.split())
    count = config.generators if config.decoder_kind == "paper" else 0
    return nn.ModuleList(TextGenerator(config, size) for _ in range(count))


class PaperDecoders(TrainedDecoders):
    trunk: Tower

    def __init__(self, config: ImaginationConfig, tower: Tower, generators: nn.ModuleList) -> None:
        super().__init__(config, tower, WordVocabulary(config.vocabulary.split()))
        self.generators: Any = generators

    def begin_with(self, captions: Tokenized) -> None:
        """Ready each fresh generator for those of `captions` that it will learn."""
        for number, generator in enumerate(self.generators):
            own = self._captions_of(number, captions)
            generator.begin_with([token for _, tokens in own for token in tokens])

    def read(self, features: Tensor, captions: Sequence[Tokenized]) -> Tensor:
        count, logits = len(self.generators), []
        for number, generator in enumerate(self.generators):
            own = [self._captions_of(number, each) for each in captions]
            # With no caption it still reads an image, as every rank must have a gradient for every weight.
            images = [place for place, each in enumerate(own) if each] or [0]
            cache = GeneratorCache([generator])
            logits.append(cache.read(features[images], *cache.pack([shifted(own[p], START) for p in images])))
        owners = torch.tensor(
            [decoder % count for own in captions for decoder, tokens in own for _ in tokens]
        )
        return torch.cat(logits)[owners.argsort(stable=True).argsort()]

    def _captions_of(self, generator: int, captions: Tokenized) -> Tokenized:
        """In 1GEN, all of them."""
        return [caption for caption in captions if caption[0] % len(self.generators) == generator]

    def _prompt(self, style: str) -> list[int]:
        return [START]

    def _new_cache(self) -> GeneratorCache:
        return GeneratorCache(self.generators)
