"""Hold out some training images for validation, from each source that has no validation split."""

from collections import defaultdict
from collections.abc import Container, Iterable

from ..data.records import Caption
from ..data.splits import PAPER_SEED, seeded_uniform


def held_out(
    training: Iterable[Caption], has_validation: Container[str], share: float, most: int
) -> set[str]:
    """Return the paths of the held-out images: a `share` of each source's, up to `most`.

    Captioners and scorers sample in the same seeded order, so that a captioner validates on images that no
    scorer trained on.
    """
    images: dict[str, dict[str, float]] = defaultdict(dict)
    for row in training:
        if row.source not in has_validation:
            images[row.source][str(row.image)] = seeded_uniform(f"held out:{row.image_id}", PAPER_SEED)
    chosen: set[str] = set()
    for draws in images.values():
        count = min(int(share * len(draws)), most)
        if count > 1:  # a single image has no other to be contrasted with
            chosen.update(sorted(draws, key=draws.__getitem__)[:count])
    return chosen
