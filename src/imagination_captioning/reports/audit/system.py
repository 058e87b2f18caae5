"""Study one system's captions: all of them alone, and those of the compared images against references."""

from typing import Any, NamedTuple

import numpy as np

from ...files.caption_matching import Names
from ...metrics.caption_anomalies import caption_anomalies
from ...metrics.coco_caption import scores_and_counts
from ...metrics.corpus import corpus_tokens
from ...metrics.diversity import describe
from ...text.anomalies import KINDS
from ..bootstrap import Estimate, PerImage, estimate
from .inputs import Corpus


class Study(NamedTuple):
    """What is the same for every system of an audit."""

    references: list[list[str]] | None  # of the compared images
    training: set[str] | None
    meteor: bool
    seed: int


def study_system(
    corpus: Corpus, compared: list[Names], study: Study
) -> tuple[dict[str, Any], dict[str, Estimate]]:
    """The system's part of the audit, and its estimates for the comparison with other systems."""
    texts = [caption.text for caption in corpus.captions]
    anomalies = caption_anomalies(texts)
    flags, repaired = anomalies.pop("flags"), anomalies.pop("repaired")
    flagged = {
        place: {
            "picture": next(iter(corpus.captions[place].names), None),
            "caption": texts[place],
            "kinds": kinds,
            "repaired": repaired[place],
            **dict.fromkeys(["references", "scores", "percentiles"]),
        }
        for place, kinds in enumerate(flags)
        if kinds
    }
    result = {
        "diversity": describe(texts, study.training),
        "caption_anomalies": anomalies,
        "compared": None,
        "flagged": list(flagged.values()),
    }
    if not compared:
        return result, {}

    places = [corpus.images[image][0] for image in compared]  # `imagine caption` puts its best first
    captions = [texts[place] for place in places]
    values, scores, bleu_counts = {}, None, None
    if study.references:
        scores, bleu_counts = scores_and_counts(
            captions, study.references, cider_corpus=None, meteor=study.meteor
        )
        each = {
            name: np.array(own) for name, own in scores.pop("per_caption").items() if scores[name] is not None
        }
        values = {name: each[name] for name in ("rouge_l", "cider") if name in each}
        rows = {row: flagged[place] for row, place in enumerate(places) if place in flagged}
        _add_scores(rows, each, study.references)
    values["mean_length"] = np.array([len(corpus_tokens(caption)) for caption in captions])
    values |= {f"{kind}_rate": np.array([kind in flags[place] for place in places]) for kind in KINDS}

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
    """Say what each metric made of the flagged captions, which are keyed by their row in `each`."""
    percentiles = {name: _percentiles(scores) for name, scores in each.items()}
    for row, entry in flagged.items():
        entry["references"] = references[row]
        entry["scores"] = {name: float(scores[row]) for name, scores in each.items()}
        entry["percentiles"] = {name: float(ranks[row]) for name, ranks in percentiles.items()}


def _percentiles(scores: np.ndarray) -> np.ndarray:
    """The percentage of scores below each one. Equal scores count half."""
    ordered = np.sort(scores)
    return 50 * (ordered.searchsorted(scores, "left") + ordered.searchsorted(scores, "right")) / len(scores)
