"""Build the captioner that a training run starts with: a preset with fresh weights, or one to fine-tune."""

import warnings
from typing import Any

import torch

from ..backbones.backbone import Backbone
from ..configuration import ImaginationConfig, aptness_fields, scorer_fields
from ..decoders.adapted import AdaptedDecoders
from ..decoders.paper.decoders import PaperDecoders
from ..decoders.trained import TrainedDecoders
from ..loading import (
    checkpoint_folder,
    is_aptness_judge,
    load_aptness_network,
    load_captioner,
    load_scorer_heads,
)
from ..modeling import ImaginationModel
from .captioner_pool import Pool
from .captioner_settings import CaptionerSettings


def new_captioner(settings: CaptionerSettings, pool: Pool, dtype: torch.dtype) -> ImaginationModel:
    captions = [caption for example in pool.training for caption in example.captions]
    fields, weights = (
        _inherited(settings, captions) if settings.start_from else (_fresh(settings, captions), {})
    )
    fields["avoided_words"] = {}  # the list is specific to the weights, which this run will change
    if settings.decoding and settings.decoding != fields["decoding"]:
        fields |= _decoding_fields(settings, settings.decoding)
    if settings.new_scorer:
        weights = {
            name: weight for name, weight in weights.items() if not name.startswith(("heads.", "aptness."))
        }
        _take_scorer(settings.new_scorer, fields, weights)
        if settings.needs_new_projector:
            fields |= AdaptedDecoders.projector_fields(
                Backbone(fields["dual_encoder"], fields["dual_encoder_revision"])
            )
    if settings.train_tower:
        PaperDecoders.take_over_tower(fields, weights)

    fields["dtype"] = dtype
    config = ImaginationConfig(**fields)
    bank_folder = checkpoint_folder(settings.new_scorer or settings.start_from)
    captioner = ImaginationModel(config, bank_folder)
    captioner.config.dtype = torch.float32  # the dtype of our own weights, which is what a checkpoint stores
    captioner.load_state_dict(weights, strict=False)
    assert isinstance(captioner.decoders, TrainedDecoders)
    if not settings.start_from:
        captioner.decoders.initialise(captions)
    return captioner


def _take_scorer(name: str, fields: dict[str, Any], weights: dict[str, Any]) -> None:
    if is_aptness_judge(name):
        network, _ = load_aptness_network(name)
        fields |= aptness_fields(network.config)
        weights |= network.state_dict(prefix="aptness.")
    else:
        heads = load_scorer_heads(name)
        fields |= scorer_fields(heads.config)
        weights |= heads.state_dict(prefix="heads.")


def _fresh(settings: CaptionerSettings, captions: list[str]) -> dict[str, Any]:
    preset = settings.training_preset
    sizes = {name: getattr(settings, name) for name in preset.sizes}
    return {
        "architectures": [ImaginationModel.__name__],
        "generators": settings.generators,
        **preset.decoders.new_fields(settings.trunk, captions, **sizes),
        **_decoding_fields(settings, next(iter(settings.rule_sets))),
    }


def _inherited(settings: CaptionerSettings, captions: list[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    start = load_captioner(settings.start_from, "cpu", "auto")
    if not isinstance(start.decoders, TrainedDecoders):
        raise ValueError(f"{settings.start_from}: it has no adapters to go on from. Try --from default.")
    if unknown := start.decoders.vocabulary.unknown_words(captions):
        warnings.warn(
            f"{settings.start_from}: its vocabulary lacks {len(unknown):,} of the captions' words, "
            f"such as {min(unknown)!r}. It will not learn to write them.",
            stacklevel=1,
        )
    return start.config.to_dict(), start.own_weights()


def _decoding_fields(settings: CaptionerSettings, decoding: str) -> dict[str, Any]:
    return {"decoding": decoding, **settings.rule_sets[decoding].DEFAULTS}
