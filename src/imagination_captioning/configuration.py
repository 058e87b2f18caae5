"""What a checkpoint's config.json holds: its backbones, its kinds of decoder and scorer, and its defaults."""

from typing import Any

from transformers import PreTrainedConfig

from .backbones.backbone import SIGLIP, SMOLVLM

FORMAT_VERSION = 1

_DECODER_KINDS = ("prompted", "adapted", "paper")
_DECODINGS = ("guarded", "plain")
_SCORER_KINDS = ("cosine", "cscorer")
_REMOTE_CODE_FIELDS = ("auto_map", "custom_pipelines")


class ImaginationConfig(PreTrainedConfig):
    """The defaults are the `zero-shot` preset. docs/architecture.md describes each field."""

    model_type = "imagination-captioning"

    format_version: int = FORMAT_VERSION

    decoder_kind: str = "prompted"
    generators: int = 2  # 1 is the paper's 1GEN: one decoder for both styles
    decoding: str = "guarded"
    trunk: str = SMOLVLM.name  # for `paper`, the CLIP or SigLIP whose tower it has
    trunk_revision: str | None = None
    literal_prompt: str = "Describe this image in one sentence."
    literal_first_words: str = "A An Two Three Four"
    imaginative_prompt: str = "Describe this image with a funny, imaginative simile."
    imaginative_opening: str = "The"
    adapter_rank: int = 0
    adapter_layers: int = 0
    adapter_shapes: dict[str, list[int]] | None = None  # each projection's inputs and outputs
    generator_width: int = 512
    generator_layers: int = 8
    generator_heads: int = 8
    vocabulary: str = ""  # the words of `paper`, parted by spaces
    tower_config: dict[str, Any] | None = None  # of a tower that was trained, and so is in the checkpoint

    scorer_kind: str = "cosine"
    dual_encoder: str = SIGLIP.name
    dual_encoder_revision: str | None = None
    score_midpoint: float = 0.031
    score_slope: float = 13.18
    scorer_heads: dict[str, Any] | None = None  # the fields of a `ScorerConfig`

    # The shape of an encoded image, which the checkpoint must know before it has the trunk.
    picture_tokens: int = 64
    hidden_size: int = 576

    threshold: float = 0.5
    guidance: float = 1.0
    num_candidates: int = 1
    temperature: float = 1.0
    max_caption_tokens: int = 30

    def __post_init__(self, **kwargs: Any) -> None:
        # An export names its own copy of our code. The package needs no trust in that, and must not pass
        # the names on to a model that is saved without the copy.
        if not self.is_remote_code():
            kwargs = {name: value for name, value in kwargs.items() if name not in _REMOTE_CODE_FIELDS}
        super().__post_init__(**kwargs)
        kinds = self.decoder_kind, self.scorer_kind
        is_known = self.decoder_kind in _DECODER_KINDS and self.scorer_kind in _SCORER_KINDS
        if self.format_version > FORMAT_VERSION or not is_known:
            raise ValueError(
                f"This checkpoint (format {self.format_version}, {kinds[0]} decoders, {kinds[1]} scorer) "
                "needs a newer imagination-captioning."
            )
        self._check_decoding()
        commits = dict([SMOLVLM, SIGLIP])
        self.trunk_revision = self.trunk_revision or commits.get(self.trunk)
        self.dual_encoder_revision = self.dual_encoder_revision or commits.get(self.dual_encoder)

    def _check_decoding(self) -> None:
        if self.generators not in (1, 2):
            raise ValueError(f"generators must be 1 or 2, not {self.generators!r}.")
        if self.decoding not in _DECODINGS:
            raise ValueError(f"decoding must be 'guarded' or 'plain', not {self.decoding!r}.")
        if self.decoder_kind == "prompted" and (self.generators, self.decoding) != (2, "guarded"):
            raise ValueError(
                "Prompted decoders are untrained, so they need generators 2 and guarded decoding."
            )
        # The guarded rules must know a caption's style, and take for granted a vocabulary of all English.
        if self.decoding == "guarded" and (self.generators == 1 or self.decoder_kind == "paper"):
            raise ValueError("decoding must be 'plain' for 1GEN and for the paper's decoders.")
