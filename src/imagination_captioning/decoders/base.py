"""What the literal and the imaginative decoder do, whichever kind they are: write from one encoding."""

from abc import ABC, abstractmethod
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..backbones.tower import Tower
from ..backbones.trunk import Trunk
from ..configuration import ImaginationConfig
from ..decoding.rules.drafts import Draft
from ..decoding.search import Beam, decode
from ..decoding.tagged_cache import TaggedCache
from ..decoding.vocabulary import Vocabulary
from ..settings import Settings, check_choice
from .graphed_cache import GraphedCache, Graphs
from .packed_cache import PackedCache

LITERAL, IMAGINATIVE = range(2)


class Candidates(NamedTuple):
    """What the decoders wrote for one image. The list of a decoder that was skipped is empty."""

    literal: list[str]
    imaginative: list[str]


class Decoders(nn.Module, ABC):
    def __init__(self, config: ImaginationConfig, trunk: Trunk | Tower, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.config = config
        self.trunk = trunk
        self.vocabulary = vocabulary
        self.graphs: Graphs | None = None

    def use_cuda_graph(self, device: torch.device) -> None:
        """From now on, replay each step of decoding. The weights must then neither change nor move."""
        if not isinstance(self.trunk, Trunk):
            raise ValueError("cuda_graph does not work with the paper's decoders.")
        if device.type != "cuda":
            raise ValueError(f"cuda_graph needs a CUDA device, and the model is on {device}.")
        self.graphs = Graphs()

    def forward(self, features: Tensor, tokens: Tensor, style: str) -> Tensor:
        """One decoder's logits after each of `tokens`: `[images, n, vocabulary]`."""
        check_choice("style", style, Candidates._fields)
        cache = self._new_cache()
        cache.start(features, [self._prompt(style) if each == style else [] for each in Candidates._fields])
        tags = torch.tensor([Candidates._fields.index(style), 0]).expand(*tokens.shape, -1)
        return cache.logits(cache.extend(tokens, tags))

    def write(self, features: Tensor, average_picture: Tensor, settings: Settings) -> list[Candidates]:
        """Every caption that `settings` asks for, of every image, in one batch."""
        opening = " ".join((settings.subject or self.config.imaginative_opening).split()).rstrip(" .,;:!?")
        prompts: list[list[int]] = [[], []]
        beams: list[list[Beam]] = [[] for _ in features]
        if settings.style != "imaginative":
            prompts[LITERAL] = self._prompt("literal")
            beams = [own + self._literal_beams(settings) for own in beams]
        if settings.style != "literal":
            prompts[IMAGINATIVE] = self._prompt("imaginative") + self.vocabulary.tokenize(
                f" {opening}".rstrip()
            )
            beams = [own + self._simile_beams(opening, settings) for own in beams]
        self._decode(features, average_picture, prompts, beams, settings)
        return [self._candidates(own, settings) for own in beams]

    def _decode(
        self,
        features: Tensor,
        average: Tensor,
        prompts: list[list[int]],
        beams: list[list[Beam]],
        settings: Settings,
    ) -> None:
        cache = self._new_cache()
        if self.graphs and isinstance(cache, PackedCache):
            cache = GraphedCache(cache, self.graphs)
        decode(cache, self.vocabulary, features, average, prompts, beams, settings.guidance)

    def _candidates(self, beams: list[Beam], settings: Settings) -> Candidates:
        """What is handed on of one image's finished beams."""
        return Candidates(*([beam.draft.text for beam in beams if beam.decoder == each] for each in range(2)))

    def _literal_beams(self, settings: Settings) -> list[Beam]:
        """Nothing ranks literal captions, so the likeliest comes first. Others are sampled if asked for."""
        extra = randoms(settings)[1 : settings.num_return_sequences] if settings.style == "literal" else []
        return [
            Beam(LITERAL, self._literal_draft(settings.max_new_tokens), random) for random in [None, *extra]
        ]

    @abstractmethod
    def _literal_draft(self, max_tokens: int) -> Draft: ...

    @abstractmethod
    def _simile_beams(self, opening: str, settings: Settings) -> list[Beam]:
        """A beam for each candidate of one image."""

    @abstractmethod
    def _prompt(self, style: str) -> list[int]:
        """The tokens that this decoder alone reads before it writes."""

    @abstractmethod
    def _new_cache(self) -> TaggedCache: ...


def randoms(settings: Settings) -> list[Random]:
    """Each candidate has a generator of its own, so that what it draws does not depend on the batch."""
    return [Random(f"{settings.seed}/{number}") for number in range(settings.num_candidates)]
