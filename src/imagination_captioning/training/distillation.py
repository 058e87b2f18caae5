"""Fit a projector, by ridge regression, to the tokens of the trunk's own vision tower: the teacher."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence

import torch
from accelerate import Accelerator
from torch import Tensor

from ..backbones.batches import batched
from ..backbones.devices import name_of_dtype
from ..backbones.progress import Track
from ..backbones.projector import Projector
from ..features.feature_cache import PatchFeatures, TrunkFeatures
from ..features.image_features import ImageFeatures
from ..modeling import ImaginationModel
from .captioner_settings import CaptionerSettings
from .ranks import encode_on_ranks

_PENALTY = 10_000.0
_WHOLE_SHARE = 0.8  # of the teacher's views, if there are enough images; the rest are crops and flips
_MOST_CROPS = 3  # of one image
_FEWEST_IMAGES = 100  # with fewer, the decoders would be nearly blind to anything new
_IMAGES_AT_ONCE = 16


def distil(
    captioner: ImaginationModel,
    images: Sequence[str],
    settings: CaptionerSettings,
    accelerator: Accelerator,
    track: Track,
) -> None:
    """Fit the captioner's projector on views of the first `images`, which must all be readable."""
    config, projector = captioner.config, captioner.image_encoder.trainable
    assert isinstance(projector, Projector)
    options = settings.cache_folder(), str(accelerator.device), name_of_dtype(captioner.dtype)
    caches = PatchFeatures(config.image_backbone, *options), TrunkFeatures(config.trunk_backbone, *options)
    if (seen := min(len(images), settings.teacher_views)) < _FEWEST_IMAGES:
        warnings.warn(
            f"A projector that is fitted on {seen} images recognises little else. "
            "Try --from default, or --encoders 2.",
            stacklevel=1,
        )
    lessons = []
    for view, chosen in enumerate(teacher_views(images, settings.teacher_views)):
        student, teacher = (ImageFeatures(cache, track, view) for cache in caches)
        for features in (student, teacher):
            encode_on_ranks(features, chosen, accelerator)
        lessons += [(student, teacher, batch) for batch in batched(chosen, _IMAGES_AT_ONCE)]
    fit(projector, lambda: ((ours.images(batch), theirs.images(batch)) for ours, theirs, batch in lessons))


def teacher_views(images: Sequence[str], count: int) -> Iterator[Sequence[str]]:
    """Yield the images to encode in view 0 (whole), view 1 and so on, for `count` views in all at most."""
    whole = images[: math.ceil(count * _WHOLE_SHARE)]
    for done in range(0, min(count, (1 + _MOST_CROPS) * len(whole)), len(whole)):
        yield whole[: count - done]


@torch.no_grad()
def fit(projector: Projector, batches: Callable[[], Iterable[tuple[Tensor, Tensor]]]) -> None:
    """Set the projector's weights. `batches` is called twice, and gives (patches, the teacher's tokens)."""
    width, inputs = projector.weight.shape

    def rows() -> Iterator[Tensor]:  # [images, tokens, inputs + width]
        return (torch.cat([projector.blocks(patches), tokens], -1) for patches, tokens in batches())

    # Centring each place in the grid separately gives it its own bias, which is not penalised.
    means, count = projector.weight.new_zeros(len(projector.places), inputs + width), 0
    for batch in rows():
        means += batch.sum(0)
        count += len(batch)
    means /= count
    products = means.new_zeros(inputs + width, inputs + width)
    for batch in rows():
        centred = (batch - means).flatten(0, 1)
        products.addmm_(centred.T, centred)

    products = products.cpu().double()
    gram, cross = products[:inputs, :inputs], products[:inputs, inputs:]
    weight = torch.linalg.solve(gram + _PENALTY * torch.eye(inputs), cross)
    # Regression shrinks its output towards the mean, which the language model would read as a fainter image.
    if (spread := (weight * (gram @ weight)).sum()) > 0:
        weight *= (products[inputs:, inputs:].trace() / spread).sqrt()
    projector.weight.copy_(weight.T.float())
    projector.places.copy_(means[:, inputs:] - means[:, :inputs] @ projector.weight.T)
