"""Table 4 of Tran and Okatani (2022), which scores captioners on the whole test set and on two subsets.

LC-TS (literal captions, test set) is the images with enough literal references, and IdC-I-TS
(imagination-driven captions, test set) is those with enough similes. Each uses only the references of its own
style. In a "forced" row, the system was told to write in that style.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...metrics.coco_caption import scores_and_counts
from ...metrics.meteor import Meteor
from ...metrics.treebank import treebank_tokens
from ...text.anomalies import find_anomalies
from ...text.similes import is_imaginative
from ...text.words import split_words
from ..bootstrap import Estimate, PerImage, estimate
from .comparison import Comparison
from .references import Referenced
from .systems.base import Captions

SUBSETS = {"whole": None, "LC-TS": "literal", "IdC-I-TS": "imaginative"}


class Entry(NamedTuple):
    """The captions that one system wrote for a dataset's images."""

    model: str
    kind: str
    settings: dict[str, Any]
    captions: list[Captions]


class _Row(NamedTuple):
    model: str
    style: str  # how the caption's style was chosen: "selector", "free" (by the system itself) or "forced"
    estimates: dict[str, Estimate]
    vocabulary: int

    @property
    def name(self) -> dict[str, str]:
        return {"model": self.model, "style": self.style}


@dataclass
class Subsets:
    comparison: Comparison
    images: Sequence[Referenced]
    entries: Sequence[Entry]
    cscores: Mapping[tuple[str, str], float]  # keyed by (image path, caption)
    meteor: Meteor | None

    def figures(self, name: str) -> dict[str, Any]:
        style = SUBSETS[name]
        references = self._references(style)
        rows = list(self._rows(references, style)) if len(references) > 1 else []
        return {
            "subset": name,
            "pictures": len(references),
            "references": sum(map(len, references.values())),
            "rows": [row.name | _intervals(row.estimates) | {"vocabulary": row.vocabulary} for row in rows],
            "differences": [
                _difference(row, baseline)
                for baseline in rows
                if baseline.model in self.comparison.rivals
                for row in rows
                if row.model != baseline.model
            ],
        }

    def _references(self, style: str | None) -> dict[int, list[str]]:
        """Return the subset's references by image index. A style's subset has only that style's."""
        if style is None:
            return {index: image.references for index, image in enumerate(self.images)}
        styled = (
            [text for text in image.references if is_imaginative(text) == (style == "imaginative")]
            for image in self.images
        )
        return {index: own for index, own in enumerate(styled) if len(own) >= self.comparison.min_references}

    def _rows(self, references: dict[int, list[str]], style: str | None) -> Iterator[_Row]:
        for entry in self.entries:
            captions = [entry.captions[index] for index in references]
            chosen = [own["generated_text"] for own in captions]
            yield self._row(entry.model, "selector" if entry.kind == "2gen" else "free", chosen, references)
            if style and all(own.get(style) for own in captions):
                yield self._row(entry.model, "forced", [own[style] for own in captions], references)

    def _row(self, model: str, style: str, texts: list[str], references: dict[int, list[str]]) -> _Row:
        theirs = list(references.values())
        scores, bleu_counts = scores_and_counts(texts, theirs, cider_corpus=None, meteor=False)
        paths = (self.images[index].path for index in references)
        values = {
            name: scores["per_caption"][name] for name in ("rouge_l", "cider") if scores[name] is not None
        }
        values |= {
            "cscorer": [self.cscores[pair] for pair in zip(paths, texts, strict=True)],
            "imaginative_rate": [is_imaginative(text) for text in texts],
            "anomaly_rate": [bool(find_anomalies(text)) for text in texts],
            "mean_length": [len(split_words(text)) for text in texts],
        }
        meteor_counts = None
        if self.meteor:
            tokenized = [[treebank_tokens(text) for text in own] for own in theirs]
            meteor_counts = self.meteor.counts([treebank_tokens(text) for text in texts], tokenized)
        each = PerImage({name: np.array(own) for name, own in values.items()}, bleu_counts, meteor_counts)
        vocabulary = {word for text in texts for word in split_words(text)}
        return _Row(model, style, estimate(each, self.comparison.seed), len(vocabulary))


def _difference(row: _Row, baseline: _Row) -> dict[str, Any]:
    gaps = {name: measure.minus(baseline.estimates[name]) for name, measure in row.estimates.items()}
    ours, theirs = row.estimates["bleu_4"], baseline.estimates["bleu_4"]
    # If the baseline matches no 4-gram, its BLEU-4 is only the smoothing term, so the ratio is meaningless.
    ratio = ours.over(theirs).interval() if theirs.interval()["low"] >= 1e-3 else None
    return row.name | {"against": baseline.name} | _intervals(gaps) | {"bleu_4_ratio": ratio}


def _intervals(estimates: dict[str, Estimate]) -> dict[str, Any]:
    return {name: measure.interval() for name, measure in estimates.items()}
