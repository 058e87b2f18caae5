"""What a checkpoint's config.json holds: its backbones, its kinds of decoder and scorer, and its defaults."""

from typing import Any

from transformers import PreTrainedConfig

from .backbones import SIGLIP, SMOLVLM

FORMAT_VERSION = 1

_DECODER_KINDS = ("prompted", "adapted")
_SCORER_KINDS = ("cosine", "cscorer")


class ImaginationConfig(PreTrainedConfig):
    """The defaults are the `zero-shot` preset. docs/architecture.md describes each field."""

    model_type = "imagination-captioning"

    format_version: int = FORMAT_VERSION

    decoder_kind: str = "prompted"
    trunk: str = SMOLVLM.name
    trunk_revision: str | None = None
    literal_prompt: str = "Describe this image in one sentence."
    literal_first_words: str = "A An Two Three Four"
    imaginative_prompt: str = "Describe this image with a funny, imaginative simile."
    imaginative_opening: str = "The"
    adapter_rank: int = 0
    adapter_layers: int = 0
    adapter_shapes: dict[str, list[int]] | None = None  # each projection's inputs and outputs

    scorer_kind: str = "cosine"
    dual_encoder: str = SIGLIP.name
    dual_encoder_revision: str | None = None
    score_midpoint: float = 0.031
    score_slope: float = 13.18
    scorer_heads: dict[str, Any] | None = None  # the fields of a `ScorerConfig`

    # The shape of an encoded picture, which the checkpoint must know before it has the trunk.
    picture_tokens: int = 64
    hidden_size: int = 576

    threshold: float = 0.5
    guidance: float = 1.0
    num_candidates: int = 1
    temperature: float = 1.0
    max_caption_tokens: int = 30

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        kinds = self.decoder_kind, self.scorer_kind
        is_known = self.decoder_kind in _DECODER_KINDS and self.scorer_kind in _SCORER_KINDS
        if self.format_version > FORMAT_VERSION or not is_known:
            raise ValueError(
                f"This checkpoint (format {self.format_version}, {kinds[0]} decoders, {kinds[1]} scorer) "
                "needs a newer imagination-captioning."
            )
        commits = dict([SMOLVLM, SIGLIP])
        self.trunk_revision = self.trunk_revision or commits.get(self.trunk)
        self.dual_encoder_revision = self.dual_encoder_revision or commits.get(self.dual_encoder)
