"""Train a CScorer: gather the examples, fill the feature cache, and run the training loop."""

from collections.abc import Callable

import torch
from accelerate import Accelerator

from ..backbones.backbone import SIGLIP, backbone_named
from ..backbones.caption_features import plain_caption
from ..backbones.progress import Track, untracked
from ..features.scorer_features import ScorerFeatures
from ..loading import load_scorer_heads
from ..scoring.configuration import ScorerConfig
from ..scoring.heads import ScorerHeads
from .loop import Figures, Loop
from .ranks import encode_on_ranks, own_share, start_accelerator
from .run_folder import RunFolder
from .scorer_pool import Pool, gather_pool
from .scorer_settings import ScorerSettings
from .scorer_task import ScorerTask

__all__ = ["ScorerSettings", "train_scorer"]


def train_scorer(
    settings: ScorerSettings,
    *,
    overwrite: bool = False,
    track: Track = untracked,
    on_validation: Callable[[Figures], None] = lambda figures: None,
) -> list[Figures]:
    """Train, save the best checkpoint and its card in `settings.output`, and return the validation history.

    Repeating the call resumes an interrupted run, and changes nothing in a finished one.
    """
    output = settings.output_folder()
    folder = RunFolder(output, {"model": "scorer", **settings.essentials()}, overwrite=overwrite)
    if folder.version == 1:
        settings = settings.as_in_version_1()
    accelerator = start_accelerator(output, settings.report_to, cpu=settings.cpu)

    start = load_scorer_heads(settings.start_from) if settings.start_from else None
    backbone = start.config.backbone if start else backbone_named(settings.dual_encoder, SIGLIP)
    pool = gather_pool(settings)
    if settings.heads == 0:
        pool.training = []
    features = ScorerFeatures(
        backbone, settings.cache_folder(), str(accelerator.device), track, settings.dtype
    )
    _encode(pool, features, accelerator)
    if not pool.tuples or (settings.heads and not pool.training):
        raise ValueError(f"{', '.join(settings.data)}: too few of the pictures could be read.")
    folder.add_to_identity(data=features.digest(pool))

    torch.manual_seed(settings.seed)
    heads = _new_heads(settings, features, pool, start)
    task = ScorerTask(heads, pool, features, settings, accelerator)
    return Loop(task, settings, accelerator, folder, track, on_validation).run()


def _encode(pool: Pool, features: ScorerFeatures, accelerator: Accelerator) -> None:
    encode_on_ranks(features, list(dict.fromkeys(example.image for example in pool)), accelerator)
    pool.keep_only(set(features.keys))

    captions = list(dict.fromkeys(plain_caption(text) for example in pool for text in example.texts))
    features.encode_captions(own_share(accelerator, captions))
    if accelerator.num_processes > 1:
        accelerator.wait_for_everyone()
        features.encode_captions(captions)


def _new_heads(
    settings: ScorerSettings, features: ScorerFeatures, pool: Pool, start: ScorerHeads | None
) -> ScorerHeads:
    if start and start.config.heads:  # a plain cosine gets new heads, which start out equal to it
        start.config.dropout = settings.dropout
        heads = ScorerHeads(start.config)
        heads.load_state_dict(start.state_dict())
        return heads
    sample = features.captions(next(iter(pool)).texts)
    config = ScorerConfig(
        dual_encoder=features.backbone.name,
        dual_encoder_revision=features.backbone.revision,
        width=sample.embedding.shape[-1],
        state_width=sample.states.shape[-1],
        heads=settings.heads,
        hidden_size=settings.hidden_size,
        residual=settings.residual,
        token_states=settings.token_states,
        dropout=settings.dropout,
    )
    return ScorerHeads(config)
