"""The models that judge captions against their images: CScorer, and a plain dual encoder for retrieval."""

from collections.abc import Mapping, Sequence

from ...configuration import ImaginationConfig
from ...data.spec import DataSpec
from ...features.scorer_features import CAPTIONS_AT_ONCE, ScorerFeatures
from ...loading import load_scorer_heads
from ...metrics.base import signature
from ...metrics.cscorer import heads_settings
from ...scoring.cscorer import CScorerJudge
from .references import Referenced
from .subsets import Entry
from .systems.base import Machine


class Judges:
    """One scorer and one retriever, shared by all rows.

    `ours` are the configs of this package's captioners in the table. The first sets the retriever's backbone.
    """

    def __init__(self, scorer: str | None, ours: Mapping[str, ImaginationConfig], machine: Machine) -> None:
        heads = load_scorer_heads(scorer)
        backbone = heads.config.backbone
        if first := next(iter(ours), None):
            backbone = ours[first].dual_encoder_backbone
            if scorer is None and backbone != heads.config.backbone:  # avoid loading a second backbone
                heads = load_scorer_heads(first)
        self.retriever, self._features = (
            ScorerFeatures(each, machine.cache, machine.device, machine.track)
            for each in (backbone, heads.config.backbone)
        )
        name, revision = self._features.backbone
        self.signature = signature("cscorer", backbone=name, revision=revision, **heads_settings(heads))
        self._judge = CScorerJudge(self._features, heads.to(machine.device))

    def readable(self, images: list[Referenced], spec: DataSpec) -> list[Referenced]:
        self.retriever.encode_images(image.path for image in images)
        readable = [image for image in images if image.path in self.retriever.keys]
        if len(readable) < 2:
            raise ValueError(
                f"{spec}: the figures need two readable pictures, and there are {len(readable)}."
            )
        return readable

    def cscores(self, images: Sequence[Referenced], entries: Sequence[Entry]) -> dict[tuple[str, str], float]:
        """Return the CScorer score of every caption, keyed by its image's path and its text."""
        paths = [image.path for image in images]
        self._features.encode_images(paths)
        prepared = dict(zip(paths, self._judge.prepare(paths), strict=True))
        written = (
            (path, entry.captions[index].get(key) or "")
            for index, path in enumerate(paths)
            for entry in entries
            for key in ("generated_text", "literal", "imaginative")
        )
        pairs = list(dict.fromkeys(written))
        texts = [text for _, text in pairs]
        details = self._judge.details(texts, lambda pair: prepared[pairs[pair][0]], CAPTIONS_AT_ONCE)
        return dict(zip(pairs, details["score"].tolist(), strict=True))
