"""The models that look at the images for a table of captioners: CScorer, and a plain dual encoder."""

from collections.abc import Mapping, Sequence

import torch

from ...backbones.backbone import Backbone
from ...configuration import ImaginationConfig
from ...data.spec import DataSpec
from ...features.scorer_features import ScorerFeatures
from ...metrics.base import signature
from ...metrics.cscorer import heads_settings
from ...scoring.heads import ScorerHeads
from ...text.words import WORD
from .references import Referenced
from .subsets import Entry
from .systems.base import Machine


class Judges:
    """One of each for all rows. `ours` are the captioners of our own among them, of which the first leads."""

    def __init__(self, scorer: str | None, ours: Mapping[str, ImaginationConfig], machine: Machine) -> None:
        self._heads = ScorerHeads.load(scorer)
        backbone = self._heads.config.backbone
        if first := next(iter(ours), None):
            backbone = Backbone(ours[first].dual_encoder, ours[first].dual_encoder_revision)
            if scorer is None and backbone != self._heads.config.backbone:  # so that one backbone will do
                self._heads = ScorerHeads.load(first)
        self.finder, self._features = (
            ScorerFeatures(each, machine.cache, machine.device, machine.track)
            for each in (backbone, self._heads.config.backbone)
        )
        name, revision = self._features.backbone
        self.signature = signature("cscorer", backbone=name, revision=revision, **heads_settings(self._heads))
        self._heads.to(machine.device)

    def readable(self, images: list[Referenced], spec: DataSpec) -> list[Referenced]:
        self.finder.encode_images(image.path for image in images)
        readable = [image for image in images if image.path in self.finder.keys]
        if len(readable) < 2:
            raise ValueError(
                f"{spec}: the figures need two readable pictures, and there are {len(readable)}."
            )
        return readable

    @torch.no_grad()
    def cscores(self, images: Sequence[Referenced], entries: Sequence[Entry]) -> dict[tuple[str, str], float]:
        """Of every caption, by its image's path and its text. One with no words gets 0."""
        texts = {
            image.path: dict.fromkeys(
                entry.captions[place].get(key) or ""
                for entry in entries
                for key in ("generated_text", "literal", "imaginative")
            )
            for place, image in enumerate(images)
        }
        self._features.encode_images(texts)
        self._features.encode_captions(text for own in texts.values() for text in own if WORD.search(text))
        scores = {(path, text): 0.0 for path, own in texts.items() for text in own}
        for path, own in texts.items():
            if worded := [text for text in own if WORD.search(text)]:
                parts = self._features.read(self._heads, worded).against(self._features.images([path])[0])
                values = self._heads.score(parts.raw(self._heads.config.gamma)).tolist()
                scores |= {(path, text): value for text, value in zip(worded, values, strict=True)}
        return scores
