"""Count the captions that stutter, never end or stop short, using the same rules as the decoder."""

from collections.abc import Iterable
from typing import Any

from ..text.anomalies import KINDS, find_anomalies, repair
from .base import CaptionMetric, signature
from .corpus import corpus_tokens
from .inputs import checked_corpus, one_line

__all__ = ["CaptionAnomalies", "caption_anomalies"]


def caption_anomalies(predictions: Iterable[str]) -> dict[str, Any]:
    """Return the rate of each kind of anomaly, and each caption's "flags" and "repaired" text.

    A "max_length_rate" far above 1 / captions means that the decoder ran into its length limit.
    """
    predictions = checked_corpus(predictions)
    lines = [one_line(caption) for caption in predictions]
    found = {line: find_anomalies(line) for line in set(lines)}  # captioners repeat themselves
    flags = [list(found[line]) for line in lines]
    lengths = [len(corpus_tokens(line)) for line in lines]
    return {
        **{f"{kind}_rate": sum(kind in kinds for kinds in flags) / len(flags) for kind in KINDS},
        "anomaly_rate": sum(map(bool, flags)) / len(flags),
        "max_length": max(lengths),
        "max_length_rate": lengths.count(max(lengths)) / len(lengths),
        "flags": flags,
        "repaired": [
            repair(line) if found[line] else caption for caption, line in zip(predictions, lines, strict=True)
        ],
        "signature": signature("caption_anomalies", language="en"),
    }


class CaptionAnomalies(CaptionMetric):
    """Stuttering, never-ending and unfinished captions: their rates, flags and repairs."""

    reads_references = "never"

    def _compute(self, predictions: list[str]) -> dict[str, Any]:
        return caption_anomalies(predictions)
