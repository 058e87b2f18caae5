"""The captioner that a training run starts with: a preset's, with fresh weights, or one to go on from."""

import warnings
from typing import Any

import torch

from ..backbones.backbone import SIGLIP, SMOLVLM, Backbone, backbone_named
from ..backbones.tower import Tower
from ..backbones.trunk import Trunk
from ..configuration import ImaginationConfig
from ..decoders.paper.decoders import PaperDecoders
from ..decoders.paper.word_vocabulary import commonest_words
from ..loading import load_captioner
from ..modeling import ImaginationModel
from ..scoring.heads import ScorerHeads
from ..text.words import split_words
from .captioner_loss import CaptionLoss
from .captioner_pool import Pool
from .captioner_settings import HEADS, CaptionerSettings

# Trained decoders need no opening forced on them.
_TRAINED: dict[str, Any] = {
    "architectures": [ImaginationModel.__name__],
    "literal_first_words": "",
    "imaginative_prompt": "",
    "imaginative_opening": "",
}
_DECODINGS: dict[str, dict[str, Any]] = {
    "guarded": {"guidance": 0.25, "num_candidates": 8, "temperature": 1.2, "max_caption_tokens": 30},
    "plain": {"guidance": 0.0, "num_candidates": 1, "temperature": 1.0, "max_caption_tokens": 64},
}


def new_captioner(settings: CaptionerSettings, pool: Pool, dtype: torch.dtype) -> ImaginationModel:
    captions = [caption for example in pool.training for caption in example.captions]
    weights: dict[str, torch.Tensor] = {}
    if settings.start_from:
        fields, weights = _inherited(settings, captions)
    else:
        fields = _paper(settings, captions) if settings.preset == "paper" else _adapted(settings)
        fields |= _TRAINED | {"generators": settings.generators}

    decoding = settings.decoding or fields.get(
        "decoding", "plain" if settings.needs_plain_decoding else "guarded"
    )
    if decoding != fields.get("decoding"):
        fields |= {"decoding": decoding, **_DECODINGS[decoding]}
    if settings.scorer or not settings.start_from:
        heads = ScorerHeads.load(settings.scorer)
        fields |= heads.config.for_captioner()
        weights = {name: weight for name, weight in weights.items() if not name.startswith("heads.")}
        weights |= heads.state_dict(prefix="heads.")
    if settings.train_tower and not fields.get("tower_config"):
        tower = Tower.load(Backbone(fields["trunk"], fields["trunk_revision"]))
        fields["tower_config"] = tower.blueprint()
        weights |= tower.vision.state_dict(prefix="tower.")

    fields["dtype"] = dtype
    captioner = ImaginationModel(ImaginationConfig(**fields))
    captioner.config.dtype = torch.float32  # that of our own weights
    captioner.load_state_dict(weights, strict=False)
    if isinstance(captioner.decoders, PaperDecoders) and not settings.start_from:
        captioner.decoders.begin_with(CaptionLoss(captioner.decoders).tokenize(captions))
    return captioner


def _inherited(settings: CaptionerSettings, captions: list[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    start = load_captioner(settings.start_from, "cpu", "auto")
    if start.config.decoder_kind == "prompted":
        raise ValueError(f"{settings.start_from}: it has no adapters to go on from. Try --from default.")
    known = set(start.config.vocabulary.lower().split())
    if known and (unknown := {word for caption in captions for word in split_words(caption)} - known):
        warnings.warn(
            f"{settings.start_from}: its vocabulary lacks {len(unknown):,} of the captions' words, "
            f"such as {min(unknown)!r}. It will not learn to write them.",
            stacklevel=1,
        )
    return start.config.to_dict(), start.own_weights()


def _adapted(settings: CaptionerSettings) -> dict[str, Any]:
    backbone = backbone_named(settings.trunk, SMOLVLM).pinned()
    trunk = Trunk.load(backbone)
    return {
        "decoder_kind": "adapted",
        "trunk": backbone.name,
        "trunk_revision": backbone.revision,
        "picture_tokens": trunk.vision.embeddings.num_patches // trunk.connector.scale_factor**2,
        "hidden_size": trunk.head.in_features,
        "adapter_rank": settings.rank,
        "adapter_layers": len(trunk.language.layers),
        "adapter_shapes": trunk.language.shapes,
    }


def _paper(settings: CaptionerSettings, captions: list[str]) -> dict[str, Any]:
    backbone = backbone_named(settings.trunk, SIGLIP).pinned()
    tokens, width = Tower.load(backbone).shape
    return {
        "decoder_kind": "paper",
        "trunk": backbone.name,
        "trunk_revision": backbone.revision,
        "literal_prompt": "",
        "picture_tokens": tokens,
        "hidden_size": width,
        "generator_width": settings.width,
        "generator_layers": settings.layers,
        "generator_heads": HEADS,
        "vocabulary": " ".join(commonest_words(captions, settings.vocabulary_size)),
    }
