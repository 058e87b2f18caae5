"""What the caption metrics share: the `evaluate` interface over checked inputs, and the signature."""

import inspect
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal

import datasets
import evaluate

from ..version import __version__
from .inputs import checked_captions, checked_references


def signature(metric: str, **settings: object) -> str:
    """All that a score depends on besides its inputs, to quote beside it."""
    parts = (f"{name}:{value}" for name, value in {**settings, "version": __version__}.items())
    return "|".join([metric, *parts])


# Abstract, so that `evaluate.load`, which takes the first metric class in a module, passes over it.
class CaptionMetric(evaluate.Metric, ABC):
    """A metric over `predictions` and, where it reads them, `references`."""

    reads_references: ClassVar[Literal["never", "optionally", "always"]]

    @abstractmethod
    def _compute(self, *args: Any, **options: Any) -> dict[str, Any]:
        """Takes the options of other metrics too, since `evaluate.combine` hands all of them to each."""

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
