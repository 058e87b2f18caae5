"""Test whether a captioner favours common syntax more than people do: Dai et al. (2019), section 5.3."""

import warnings
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from .base import CaptionMetric, signature
from .corpus import one_reference_each
from .inputs import References, checked_corpus, checked_references
from .parsing import DEFAULT_MODEL, Labels, SpacyModel, count_labels, load_parser, parser_name

__all__ = ["SyntacticVariation", "syntactic_variation"]

ROUNDS = 100_000
MIN_COUNT = 11  # the paper keeps labels "occurring more than ten times"
_ROUNDS_AT_ONCE = 10_000


def syntactic_variation(
    predictions: Iterable[str],
    references: References,
    *,
    spacy_model: SpacyModel = DEFAULT_MODEL,
    rounds: int = ROUNDS,
    min_count: int = MIN_COUNT,
    seed: int = 0,
) -> dict[str, Any]:
    """Compare the "pos" tags and "dependencies" of `predictions` with those of one reference per image.

    A label's ratio is the machine's share of its uses, so 0.5 is parity. The statistic is the mean ratio of
    the more frequent half of the labels minus that of the rarer half, and the p-value is one-sided.
    """
    predictions = checked_corpus(predictions)
    human = one_reference_each(checked_references(references, len(predictions)), seed)
    if not human:
        raise ValueError("references are all blank: there is no human syntax to compare with.")
    if rounds < 1:
        raise ValueError(f"rounds should be at least 1, not {rounds}.")
    parser = load_parser(spacy_model)
    machine, people = count_labels([[predictions[index] for index in human], human.values()], parser)
    return compare_syntax(machine, people, parser_name(parser), seed, rounds, min_count)


def compare_syntax(
    machine: Labels, human: Labels, model: str, seed: int, rounds: int = ROUNDS, min_count: int = MIN_COUNT
) -> dict[str, Any]:
    """Return the result of `syntactic_variation`, given labels that are already counted."""
    results = {kind: _compare(machine[kind], human[kind], rounds, min_count, seed) for kind in machine}
    if any(result["p_value"] is None for result in results.values()):
        warnings.warn(
            f"Too few captions for the permutation test: it needs two labels that occur {min_count} times.",
            stacklevel=3,
        )
    settings = {"model": model, "rounds": rounds, "min_count": min_count, "seed": seed}
    return {**results, "signature": signature("syntactic_variation", **settings)}


def _compare(
    machine: Counter[str], human: Counter[str], rounds: int, min_count: int, seed: int
) -> dict[str, Any]:
    totals = machine + human
    labels = sorted((label for label in totals if totals[label] >= min_count), key=lambda x: (-totals[x], x))
    ratios = {label: machine[label] / totals[label] for label in labels}
    statistic, p_value = (None, None)
    if len(labels) > 1:
        statistic, p_value = _permutation_test(np.array(list(ratios.values())), rounds, seed)
    return {
        "ratios": ratios,
        "counts": {label: {"machine": machine[label], "human": human[label]} for label in labels},
        "statistic": statistic,
        "p_value": p_value,
    }


def _permutation_test(ratios: np.ndarray, rounds: int, seed: int) -> tuple[float, float]:
    """Return the first half's mean minus the second's, and the one-sided p-value of that difference."""
    half = len(ratios) // 2

    def gap(rows: np.ndarray) -> np.ndarray:
        return rows[..., :half].mean(axis=-1) - rows[..., half:].mean(axis=-1)

    observed, as_far, generator = float(gap(ratios)), 0, np.random.default_rng(seed)
    for done in range(0, rounds, _ROUNDS_AT_ONCE):
        shuffled = generator.permuted(np.tile(ratios, (min(_ROUNDS_AT_ONCE, rounds - done), 1)), axis=1)
        # Reordering within the halves changes the gap only by rounding, and must count as a tie.
        as_far += int((gap(shuffled) >= observed - 1e-12).sum())
    return observed, (as_far + 1) / (rounds + 1)  # the observed order counts, so p is never 0


class SyntacticVariation(CaptionMetric):
    """Tags and dependencies, machine against human. Options: `spacy_model`, `rounds`, `min_count`, `seed`."""

    reads_references = "always"

    def _compute(
        self,
        predictions: list[str],
        references: list[list[str]],
        spacy_model: SpacyModel = DEFAULT_MODEL,
        rounds: int = ROUNDS,
        min_count: int = MIN_COUNT,
        seed: int = 0,
    ) -> dict[str, Any]:
        return syntactic_variation(
            predictions, references, spacy_model=spacy_model, rounds=rounds, min_count=min_count, seed=seed
        )
