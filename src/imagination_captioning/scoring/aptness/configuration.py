"""An aptness judge's config.json: its two frozen encoders, and the shape of its network."""

from typing import Any

from transformers import PreTrainedConfig

from ...backbones.backbone import MINILM, SIGLIP, Backbone
from ...storage.config_fields import check_fields

FORMAT_VERSION = 1


class AptnessConfig(PreTrainedConfig):
    """An aptness judge's config. docs/architecture.md describes each field."""

    model_type = "simile_aptness"

    format_version: int = FORMAT_VERSION
    terms: str | None = None  # see terms.py
    dual_encoder: str = SIGLIP.name
    dual_encoder_revision: str | None = SIGLIP.revision
    sentence_encoder: str = MINILM.name
    sentence_encoder_revision: str | None = MINILM.revision

    width: int = 768  # of an image's embedding
    meaning_width: int = 384  # of a phrase's
    landmarks: int = 256
    hidden_size: int = 128
    dropout: float = 0.0

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        check_fields(self, FORMAT_VERSION)

    @property
    def backbone(self) -> Backbone:
        return Backbone(self.dual_encoder, self.dual_encoder_revision)

    @property
    def sentence_backbone(self) -> Backbone:
        return Backbone(self.sentence_encoder, self.sentence_encoder_revision)
