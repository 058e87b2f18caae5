"""A scorer's config.json: its backbone, the shape of its heads, and what was fitted on validation."""

from typing import Any

from transformers import PreTrainedConfig

from ..backbones.backbone import SIGLIP, Backbone

FORMAT_VERSION = 1


class ScorerConfig(PreTrainedConfig):
    """docs/architecture.md describes each field."""

    model_type = "cscorer"

    format_version: int = FORMAT_VERSION
    dual_encoder: str = SIGLIP.name
    dual_encoder_revision: str | None = None
    width: int = 768
    state_width: int = 768

    heads: int = 3  # 2 has no penalty, 1 has one head for both halves, and 0 is the plain cosine
    hidden_size: int = 256
    residual: bool = True
    token_states: bool = True
    dropout: float = 0.0

    gamma: float = 0.0
    score_midpoint: float = 0.5
    score_slope: float = 1.0
    # Below these, a half is more like a fake's than a real caption's.
    subject_midpoint: float | None = None
    predicate_midpoint: float | None = None
    penalty_limit: float = 0.5  # few real captions are over it

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        if self.format_version > FORMAT_VERSION:
            raise ValueError(
                f"This scorer (format {self.format_version}) needs a newer imagination-captioning."
            )

    @property
    def backbone(self) -> Backbone:
        return Backbone(self.dual_encoder, self.dual_encoder_revision)

    @property
    def reading_key(self) -> str:
        """How to read a score and its parts, for the user who is shown them."""
        key = "A score under 0.5 is more like a fake's than a person's caption."
        if self.heads >= 2 and self.subject_midpoint and self.predicate_midpoint:
            key += (
                f" So is a subject under {self.subject_midpoint:.3f}, a predicate under "
                f"{self.predicate_midpoint:.3f} or a grammar penalty over {self.penalty_limit:.2f}."
            )
        return key
