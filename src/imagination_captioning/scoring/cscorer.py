"""CScorer (Tran and Okatani 2022, section 4): a caption's subject, predicate and grammar, in one score."""

from torch import Tensor

from ..backbones.caption_features import CaptionFeatures
from .heads import Readings, ScorerHeads
from .judge import FeatureSource, WholeCaptionJudge, beside


class CScorerJudge(WholeCaptionJudge):
    """The CScorer judge. Its details are "score", the paper's uncalibrated "raw" score, and the `Parts`."""

    def __init__(self, encoder: FeatureSource, heads: ScorerHeads) -> None:
        super().__init__(encoder)
        self.heads = heads

    def _details(self, captions: CaptionFeatures, rows: list[int], images: Tensor) -> dict[str, Tensor]:
        config = self.heads.config
        parts = Readings(*(beside(images, each[rows]) for each in self.heads(captions))).against(images)
        raw = parts.raw(config.gamma)
        score = (config.score_slope * (raw - config.score_midpoint)).sigmoid()
        return {"score": score, "raw": raw, **parts._asdict()}

    def _details_without_words(self) -> dict[str, float]:
        return {
            "score": 0.0,
            "raw": -self.heads.config.gamma,
            "subject": 0.0,
            "predicate": 0.0,
            "penalty": 1.0,
        }
