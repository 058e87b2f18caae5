"""The training images that a source with no validation split lends to validation."""

from collections import defaultdict
from collections.abc import Container, Iterable

from ..data.records import Caption
from ..data.splits import PAPER_SEED, lot


def held_out(
    training: Iterable[Caption], has_validation: Container[str], share: float, most: int
) -> set[str]:
    """Their paths. They are drawn by lot, so a captioner validates on images that no scorer trained on."""
    images: dict[str, dict[str, float]] = defaultdict(dict)
    for row in training:
        if row.source not in has_validation:
            images[row.source][str(row.image)] = lot(f"held out:{row.image_id}", PAPER_SEED)
    lent: set[str] = set()
    for lots in images.values():
        count = min(int(share * len(lots)), most)
        if count > 1:  # an image alone has no other to be told from
            lent.update(sorted(lots, key=lots.__getitem__)[:count])
    return lent
