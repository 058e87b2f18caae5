"""A scorer's config.json: its backbone, the shape of its heads, and its calibration on validation data."""

from typing import Any

from transformers import PreTrainedConfig

from ..backbones.backbone import SIGLIP, Backbone
from ..storage.config_fields import check_fields

FORMAT_VERSION = 1


class ScorerConfig(PreTrainedConfig):
    """A scorer's config. docs/architecture.md describes each field."""

    model_type = "cscorer"

    format_version: int = FORMAT_VERSION
    terms: str | None = None  # see terms.py; None if they were not recorded
    dual_encoder: str = SIGLIP.name
    dual_encoder_revision: str | None = None
    width: int = 768
    state_width: int = 768

    # 3: subject, predicate and grammar penalty. 2: no penalty. 1: one head for both halves. 0: the cosine.
    heads: int = 3
    hidden_size: int = 256
    residual: bool = True
    token_states: bool = True
    dropout: float = 0.0

    gamma: float = 0.0
    score_midpoint: float = 0.5
    score_slope: float = 1.0
    # A subject or predicate that scores below its midpoint is more like a negative sample than a real one.
    subject_midpoint: float | None = None
    predicate_midpoint: float | None = None
    penalty_limit: float = 0.5  # few real captions have a grammar penalty above this

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        check_fields(self, FORMAT_VERSION)
        if self.heads > 3:
            raise ValueError(f"heads must be from 0 to 3, not {self.heads}. Correct it in config.json.")

    @property
    def backbone(self) -> Backbone:
        return Backbone(self.dual_encoder, self.dual_encoder_revision)

    @property
    def reading_key(self) -> str:
        """A note that tells the user how to interpret a score and its parts."""
        key = "A score under 0.5 is more like a fake's than a person's caption."
        if self.heads >= 2 and self.subject_midpoint and self.predicate_midpoint:
            key += (
                f" So is a subject under {self.subject_midpoint:.3f}, a predicate under "
                f"{self.predicate_midpoint:.3f} or a grammar penalty over {self.penalty_limit:.2f}."
            )
        return key
