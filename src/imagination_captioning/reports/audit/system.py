"""Audit one system: all its captions on their own, and those of the compared images against references."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...files.caption_matching import Names, shown_name
from ...metrics.caption_anomalies import caption_anomalies
from ...metrics.coco_caption import scores_and_counts
from ...metrics.corpus import corpus_tokens
from ...metrics.diversity import describe
from ...text.anomalies import KINDS
from ..bootstrap import Estimate, PerImage, estimate
from .inputs import Corpus


class Study(NamedTuple):
    """The inputs and settings that every system of an audit shares."""

    references: list[list[str]] | None  # for each compared image
    training: set[str] | None
    meteor: bool
    seed: int


def study_system(
    corpus: Corpus, compared: list[Names], study: Study, on_stage: Callable[[str], None]
) -> tuple[dict[str, Any], dict[str, Estimate]]:
    """Return the system's results, and its bootstrap estimates for the comparison with other systems."""
    texts = [caption.text for caption in corpus.captions]
    on_stage(f"{corpus.name}: finding anomalies in {len(texts):,} captions")
    anomalies = caption_anomalies(texts)
    flags, repaired = anomalies.pop("flags"), anomalies.pop("repaired")
    flagged = {
        index: {
            "picture": shown_name(names) if (names := corpus.captions[index].names) else None,
            "caption": texts[index],
            "kinds": kinds,
            "repaired": repaired[index],
            **dict.fromkeys(["references", "scores", "percentiles"]),
        }
        for index, kinds in enumerate(flags)
        if kinds
    }
    on_stage(f"{corpus.name}: measuring diversity")
    result = {
        "diversity": describe(texts, study.training),
        "caption_anomalies": anomalies,
        "compared": None,
        "flagged": list(flagged.values()),
    }
    if not compared:
        return result, {}

    on_stage(f"{corpus.name}: comparing {len(compared):,} pictures")
    # `imagine caption` writes the best caption first.
    indices = [corpus.images[image][0] for image in compared]
    captions = [texts[index] for index in indices]
    values, scores, bleu_counts = {}, None, None
    if study.references:
        scores, bleu_counts = scores_and_counts(
            captions, study.references, cider_corpus=None, meteor=study.meteor
        )
        each = {
            name: np.array(own) for name, own in scores.pop("per_caption").items() if scores[name] is not None
        }
        values = {name: each[name] for name in ("rouge_l", "cider") if name in each}
        rows = {row: flagged[index] for row, index in enumerate(indices) if index in flagged}
        _add_scores(rows, each, study.references)
    values["mean_length"] = np.array([len(corpus_tokens(caption)) for caption in captions])
    values |= {f"{kind}_rate": np.array([kind in flags[index] for index in indices]) for kind in KINDS}

    estimates = estimate(PerImage(values, bleu_counts), study.seed)
    result["compared"] = {
        "diversity": describe(captions, study.training),
        "coco_caption": scores,
        "syntactic_variation": None,
        "intervals": {name: measure.interval() for name, measure in estimates.items()},
    }
    return result, estimates


def _add_scores(
    flagged: dict[int, dict[str, Any]], each: dict[str, np.ndarray], references: list[list[str]]
) -> None:
    """Add references, scores and percentiles to the flagged captions, which are keyed by row in `each`."""
    percentiles = {name: _percentiles(scores) for name, scores in each.items()}
    for row, entry in flagged.items():
        entry["references"] = references[row]
        entry["scores"] = {name: float(scores[row]) for name, scores in each.items()}
        entry["percentiles"] = {name: float(ranks[row]) for name, ranks in percentiles.items()}


def _percentiles(scores: np.ndarray) -> np.ndarray:
    """Return the percentage of scores below each score. Equal scores count half."""
    ordered = np.sort(scores)
    return 50 * (ordered.searchsorted(scores, "left") + ordered.searchsorted(scores, "right")) / len(scores)
