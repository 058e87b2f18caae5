"""Train a captioner: gather the pool, fill the feature cache, and run the loop."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from ..backbones import SMOLVLM, backbone_named, best_dtype
from ..configuration import ImaginationConfig
from ..loading import load_captioner
from ..modeling import ImaginationModel
from ..presets import find_model
from ..progress import Track, untracked
from ..scorer_heads import ScorerHeads
from ..similes import is_imaginative
from ..trunk import Trunk
from .captioner_pool import Pool, gather_pool
from .captioner_settings import CaptionerSettings
from .captioner_task import CaptionerTask
from .encoded_pictures import EncodedPictures
from .loop import Figures, Loop
from .ranks import start_accelerator
from .run_folder import RunFolder

__all__ = ["CaptionerSettings", "train_captioner"]

# The `default` preset, beside its shapes. Trained decoders need no opening forced on them.
_DEFAULT_PRESET: dict[str, Any] = {
    "architectures": [ImaginationModel.__name__],
    "decoder_kind": "adapted",
    "literal_first_words": "",
    "imaginative_prompt": "",
    "imaginative_opening": "",
    "guidance": 0.25,
    "num_candidates": 8,
    "temperature": 1.2,
}


def train_captioner(
    settings: CaptionerSettings,
    *,
    overwrite: bool = False,
    track: Track = untracked,
    on_validation: Callable[[Figures], None] = lambda figures: None,
) -> list[Figures]:
    """Leave the best checkpoint and its card in `settings.output`, and return each validation.

    The same call resumes a run that was killed, and changes nothing in one that has ended.
    """
    output = settings.output_folder()
    folder = RunFolder(output, {"model": "captioner", **settings.essentials()}, overwrite=overwrite)
    if settings.start_from and Path(find_model(settings.start_from)).resolve() == output.resolve():
        raise ValueError(f"{output}: a run cannot write over the captioner that it starts from.")
    accelerator = start_accelerator(output, settings.report_to, cpu=settings.cpu)
    pool = gather_pool(settings)
    _check(pool, settings)

    torch.manual_seed(settings.seed)
    captioner = _new_captioner(settings, best_dtype(accelerator.device)).to(accelerator.device)
    encoded = EncodedPictures(captioner, settings.cache_folder(), str(accelerator.device), track)
    encoded.trunk.encode_on_ranks(list(dict.fromkeys(example.picture for example in pool)), accelerator)
    pool.keep_only(set(encoded.trunk.keys))
    if not pool.training:
        raise ValueError(f"{', '.join(settings.data)}: none of the training pictures could be read.")
    folder.add_to_identity(data=encoded.trunk.digest((example.picture, example.captions) for example in pool))
    if not settings.start_from:
        total = sum(encoded.trunk.pictures([example.picture])[0] for example in pool.training)
        captioner.average_picture.data.copy_(total / len(pool.training))

    task = CaptionerTask(captioner, pool, encoded, settings, accelerator)
    return Loop(task, settings, accelerator, folder, track, on_validation).run()


def _check(pool: Pool, settings: CaptionerSettings) -> None:
    data = ", ".join(settings.data)
    kinds = {is_imaginative(caption) for example in pool.training for caption in example.captions}
    if not kinds:
        raise ValueError(f"{data}: no training picture has a caption to learn from.")
    if len(kinds) == 1:
        lacking, decoder = ("literal captions", "literal") if True in kinds else ("similes", "imaginative")
        outcome = "stays as it was" if settings.start_from else "stays untrained. Try --from default"
        warnings.warn(
            f"{data}: no {lacking} to learn from, so the {decoder} decoder {outcome}.", stacklevel=1
        )


def _new_captioner(settings: CaptionerSettings, dtype: torch.dtype) -> ImaginationModel:
    if settings.start_from:
        start = load_captioner(settings.start_from, "cpu", dtype)
        if start.config.decoder_kind != "adapted":
            raise ValueError(f"{settings.start_from}: it has no adapters to go on from. Try --from default.")
        if not settings.scorer:
            return start
        fields = start.config.to_dict()
    else:
        fields = _DEFAULT_PRESET | _shapes(settings)

    heads = ScorerHeads.load(settings.scorer)
    fields |= heads.config.for_captioner() | {"dtype": dtype}
    captioner = ImaginationModel(ImaginationConfig(**fields))
    captioner.config.dtype = torch.float32  # that of our own weights
    captioner.heads.load_state_dict(heads.state_dict())
    if settings.start_from:
        captioner.adapters.load_state_dict(start.adapters.state_dict())
        captioner.average_picture.data.copy_(start.average_picture)
    return captioner


def _shapes(settings: CaptionerSettings) -> dict[str, Any]:
    backbone = backbone_named(settings.trunk, SMOLVLM).pinned()
    trunk = Trunk.load(backbone)
    layers = trunk.projections()
    return {
        "trunk": backbone.name,
        "trunk_revision": backbone.revision,
        "picture_tokens": trunk.vision.embeddings.num_patches // trunk.connector.scale_factor**2,
        "hidden_size": trunk.head.in_features,
        "adapter_rank": settings.rank,
        "adapter_layers": len(layers),
        "adapter_shapes": {name: [part.in_features, part.out_features] for name, part in layers[0].items()},
    }
