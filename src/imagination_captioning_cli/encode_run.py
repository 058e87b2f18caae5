"""Fill one backbone's feature cache for `imagine data encode`, across all processes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from imagination_captioning.backbones.batches import batched
from imagination_captioning.features.feature_cache import FeatureCache, Outcome

from .console import progress_bar, tell
from .ranks import Ranks

# Images per process between progress updates. A process that finishes its share waits for the others.
_SHARE_ON_CPU, _SHARE_ON_GPU = 8, 256


def encode_all(features: FeatureCache, images: list[str], ranks: Ranks, failures: set[str]) -> Counter[str]:
    """Return the counts of encoded, cached and failed images. Print new errors and add them to `failures`."""
    counts = Counter(encoded=0, cached=0, failed=0)
    with progress_bar() as bar:
        for outcome in bar.track(_fill(features, images, ranks), len(images), description=features.KIND):
            counts[outcome.status] += 1
            if outcome.error and outcome.error not in failures:
                failures.add(outcome.error)
                tell(f"skipped {outcome.error}", style="yellow")
    ranks.dismiss()
    return counts


def _fill(features: FeatureCache, images: list[str], ranks: Ranks) -> Iterator[Outcome]:
    step = ranks.count * (_SHARE_ON_CPU if features.device.type == "cpu" else _SHARE_ON_GPU)
    for batch in batched(images, step):
        yield from ranks.map(partial(encode_share, features), batch)


def encode_share(features: FeatureCache, images: Sequence[str]) -> list[Outcome]:
    outcomes = {outcome.image: outcome for outcome in features.fill(images)}
    return [outcomes[image] for image in images]
