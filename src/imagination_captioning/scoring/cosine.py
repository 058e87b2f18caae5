"""The plain judge: the dual encoder's cosine similarity, calibrated by a logistic function."""

from torch import Tensor

from ..backbones.caption_features import CaptionFeatures
from .judge import FeatureSource, WholeCaptionJudge, beside


class CosineJudge(WholeCaptionJudge):
    def __init__(self, encoder: FeatureSource, midpoint: float, slope: float) -> None:
        super().__init__(encoder)
        self.midpoint, self.slope = midpoint, slope

    def _details(self, captions: CaptionFeatures, rows: list[int], images: Tensor) -> dict[str, Tensor]:
        cosines = (beside(images, captions.embedding[rows]) * images).sum(-1)
        return {"score": (self.slope * (cosines - self.midpoint)).sigmoid()}
