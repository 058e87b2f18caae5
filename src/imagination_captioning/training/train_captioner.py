"""Train a captioner: gather the examples, fill the feature cache, and run the training loop."""

import warnings
from collections.abc import Callable
from pathlib import Path

import torch

from ..backbones.devices import dtype_named
from ..backbones.progress import Track, untracked
from ..features.captioner_features import CaptionerFeatures
from ..presets import find_model
from ..text.similes import is_imaginative
from .captioner_pool import Pool, gather_pool
from .captioner_settings import CaptionerSettings
from .captioner_task import CaptionerTask
from .distillation import distil
from .loop import Figures, Loop
from .new_captioner import new_captioner
from .ranks import encode_on_ranks, start_accelerator
from .run_folder import RunFolder

__all__ = ["CaptionerSettings", "train_captioner"]


def train_captioner(
    settings: CaptionerSettings,
    *,
    overwrite: bool = False,
    track: Track = untracked,
    on_validation: Callable[[Figures], None] = lambda figures: None,
) -> list[Figures]:
    """Train, save the best checkpoint and its card in `settings.output`, and return the validation history.

    Repeating the call resumes an interrupted run, and changes nothing in a finished one.
    """
    output = settings.output_folder()
    folder = RunFolder(output, {"model": "captioner", **settings.essentials()}, overwrite=overwrite)
    if folder.version == 1:
        settings = settings.as_in_version_1()
    if settings.start_from and Path(find_model(settings.start_from)).resolve() == output.resolve():
        raise ValueError(f"{output}: a run cannot write over the captioner that it starts from.")
    accelerator = start_accelerator(output, settings.report_to, cpu=settings.cpu)
    pool = gather_pool(settings)
    if not pool.training:
        raise ValueError(f"{', '.join(settings.data)}: no training picture has a caption to learn from.")

    torch.manual_seed(settings.seed)
    dtype = dtype_named(settings.dtype, accelerator.device)
    captioner = new_captioner(settings, pool, dtype).to(accelerator.device)
    if captioner.decoders.writes_both_styles:
        _warn_of_a_missing_style(pool, settings)
    encoded = CaptionerFeatures(captioner, settings.cache_folder(), str(accelerator.device), track)
    encode_on_ranks(encoded.trunk, list(dict.fromkeys(example.image for example in pool)), accelerator)
    pool.keep_only(set(encoded.trunk.keys))
    if not pool.training:
        raise ValueError(f"{', '.join(settings.data)}: none of the training pictures could be read.")
    folder.add_to_identity(data=encoded.trunk.digest((example.image, example.captions) for example in pool))
    if not (settings.start_from or folder.finished_history()):
        if captioner.config.patch_encoder:
            distil(captioner, pool.shuffled, settings, accelerator, track)
        captioner.average_picture.data.copy_(encoded.average(pool.training_images))

    task = CaptionerTask(captioner, pool, encoded, settings, accelerator)
    return Loop(task, settings, accelerator, folder, track, on_validation).run()


def _warn_of_a_missing_style(pool: Pool, settings: CaptionerSettings) -> None:
    data = ", ".join(settings.data)
    kinds = {is_imaginative(caption) for example in pool.training for caption in example.captions}
    if len(kinds) == 1:
        lacking, decoder = ("literal captions", "literal") if True in kinds else ("similes", "imaginative")
        outcome = "stays as it was" if settings.start_from else "stays untrained. Try --from default"
        warnings.warn(
            f"{data}: no {lacking} to learn from, so the {decoder} decoder {outcome}.", stacklevel=1
        )
