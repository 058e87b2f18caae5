"""How specific, varied and well formed one of our captioners is. docs/evaluate.md defines each measure."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor

from ...features.scorer_features import ScorerFeatures
from ...metrics.coco_caption import coco_caption
from ...metrics.corpus import one_reference_each
from ...metrics.diversity import describe
from ...text.anomalies import find_anomalies
from ...text.comparisons import is_tautology, last_word
from ...text.simile_kinds import simile_kind
from ...text.similes import Simile, is_imaginative
from ...text.words import singular, split_words
from .references import Referenced
from .systems.base import Captions

RECALL_AT = 5


def own_figures(
    results: Sequence[Captions],
    images: Sequence[Referenced],
    retriever: ScorerFeatures,
    training: set[str],
    seed: int,
) -> dict[str, Any]:
    """Return every measure, for a captioner that wrote both styles for each of `images`."""
    texts = {
        "simile_found": [each["imaginative"] for each in results],
        "literal_found": [each["literal"] for each in results],
    }
    retriever.encode_captions(text for own in texts.values() for text in own)
    embeddings = retriever.images(image.path for image in images)
    found = {
        name: recall_at_5(torch.cat([retriever.captions([text]).embedding for text in own]), embeddings)
        for name, own in texts.items()
    }
    return found | text_figures(results, [image.references for image in images], training, seed)


def recall_at_5(captions: Tensor, images: Tensor) -> float:
    """Return how often a caption's own image (same row) is among its 5 nearest. Ties count against it."""
    found = 0
    for own, caption in enumerate(captions):  # a row at a time, so that memory stays linear
        cosines = images @ caption
        found += int((cosines >= cosines[own]).sum()) <= RECALL_AT
    return found / len(captions)


def text_figures(
    results: Sequence[Captions], references: list[list[str]], training: set[str], seed: int
) -> dict[str, Any]:
    """Return the measures that need only text. `training` is a result of `training_wordings`."""
    literal, imaginative = (
        [str(each["literal"]) for each in results],
        [str(each["imaginative"]) for each in results],
    )
    pairs = list(zip(literal, imaginative, strict=True))
    similes = [Simile(**each["simile"] or {}) for each in results]
    ((ending, times),) = Counter(map(last_word, similes)).most_common(1)
    variety = describe(imaginative, training)
    peoples = one_reference_each([[*filter(is_imaginative, own)] or own for own in references], seed)
    return {
        "thing_rate": _share(simile_kind(simile) == "object" for simile in similes),
        "tautology_rate": _share(map(is_tautology, similes)),
        "distinct_rate": variety["distinct_captions"] / len(results),
        "commonest_ending": ending,
        "commonest_ending_rate": times / len(results),
        "vocabulary_ratio": len(_words(imaginative)) / max(1, len(_words(peoples.values()))),
        "simile_copied_rate": variety["copied_rate"],
        "literal_copied_rate": describe(literal, training)["copied_rate"],
        "anomaly_rate": _share(any(map(find_anomalies, pair)) for pair in pairs),
        "called_painting_rate": _share("painting" in map(singular, _words(pair)) for pair in pairs),
        "literal_cider": coco_caption(literal, references)["cider"],
        "simile_cider": coco_caption(imaginative, references)["cider"],
        "chosen_rate": _share(each["style"] == "imaginative" for each in results),
    }


def _words(captions: Iterable[str]) -> set[str]:
    return {word for caption in captions for word in split_words(caption)}


def _share(verdicts: Iterable[bool]) -> float:
    counted = list(verdicts)
    return sum(counted) / len(counted)
