"""Refuse the options that no metric would read. `evaluate` drops them silently, misspelt ones included."""

import inspect
import traceback
from collections.abc import Collection, Iterable, Sequence

import evaluate

# What `evaluate.load` gives to every metric, such as `cache_dir`.
LOADING_OPTIONS = frozenset(inspect.signature(evaluate.EvaluationModule).parameters) - {"kwargs"}


def check_options(given: Iterable[str], known: Collection[str], metrics: str) -> None:
    if unknown := [name for name in given if name not in known]:
        choices = f"Choose from: {', '.join(known)}." if known else "It takes none."
        raise ValueError(f"Unknown option {unknown[0]!r} for {metrics}. {choices}")


def metrics_being_combined() -> Sequence[evaluate.EvaluationModule]:
    """Return the metrics of the `evaluate.combine` that is computing, if any.

    It hands every option to every metric and tells them nothing of itself, so only the call stack shows it.
    """
    for frame, _ in traceback.walk_stack(None):
        if frame.f_code is evaluate.CombinedEvaluations.compute.__code__:
            return list(frame.f_locals["self"].evaluation_modules)
    return []
