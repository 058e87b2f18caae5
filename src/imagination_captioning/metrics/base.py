"""The caption metrics' base class, which checks inputs to the `evaluate` interface, and their signatures."""

import inspect
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal

import datasets
import evaluate

from ..version import __version__
from .inputs import checked_captions, checked_references


def signature(metric: str, **settings: object) -> str:
    """Return a string of every setting that a score depends on, to be reported with the score."""
    parts = (f"{name}:{value}" for name, value in {**settings, "version": __version__}.items())
    return "|".join([metric, *parts])


# `evaluate.load` takes the first concrete metric class in a module, so this one must be abstract.
class CaptionMetric(evaluate.Metric, ABC):
    """A metric over `predictions` and, where it reads them, `references`."""

    reads_references: ClassVar[Literal["never", "optionally", "always"]]

    @abstractmethod
    def _compute(self, *args: Any, **options: Any) -> dict[str, Any]:
        """Compute the metric. It must ignore unknown options, since `evaluate.combine` passes them all."""

    def _info(self) -> evaluate.MetricInfo:
        features = datasets.Features(predictions=datasets.Value("string"))
        if self.reads_references != "never":
            features["references"] = datasets.List(datasets.Value("string"))
        description = inspect.getdoc(self) or ""
        return evaluate.MetricInfo(description, citation="", features=features)

    def add(self, *, prediction: Any = None, reference: Any = None, **inputs: Any) -> None:
        """Add one caption and its references."""
        # `evaluate.combine` passes them under their plural names.
        prediction, reference = inputs.pop("predictions", prediction), inputs.pop("references", reference)
        self.add_batch(
            predictions=[prediction], references=None if reference is None else [reference], **inputs
        )

    def add_batch(self, *, predictions: Any = None, references: Any = None, **inputs: Any) -> None:
        """Add a list of captions, and a list of references for each."""
        predictions = checked_captions(predictions, "predictions")
        if references is None and self.reads_references != "always":
            references = [[]] * len(predictions)
        references = checked_references(references, len(predictions))
        super().add_batch(predictions=predictions, references=references, **inputs)

    def compute(self, *, predictions: Any = None, references: Any = None, **options: Any) -> Any:
        """Score the captions given here, after any that were added before."""
        if predictions is not None or references is not None:
            self.add_batch(predictions=predictions, references=references)
        elif self.writer is None:
            raise ValueError("predictions is None: pass a list of captions, or call add_batch first.")
        return super().compute(**options)
