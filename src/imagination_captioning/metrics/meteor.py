"""METEOR 1.5, from the Java program that pycocoevalcap ships."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module

import numpy as np

from .overlap import Tokens

_PEER = "pycocoevalcap.meteor.meteor"

# METEOR's parameters for English (Denkowski and Lavie 2014). The weights are for exact, stem, synonym and
# paraphrase matches.
_ALPHA, _BETA, _GAMMA, _DELTA = 0.85, 0.2, 0.6, 0.75
_MATCH_WEIGHTS = np.array([1.0, 0.6, 0.8, 0.6])


def check_meteor() -> None:
    try:
        import_module(_PEER)
    except ImportError as error:
        raise ImportError('METEOR needs the meteor extra and Java: pip install ".[meteor]"') from error
    if shutil.which("java") is None:
        raise FileNotFoundError(
            "METEOR needs Java on the PATH. Install one: apt-get install default-jre-headless"
        )


class Meteor:
    """A wrapper around one Java process, which takes seconds to start and ends with this object."""

    def __init__(self) -> None:
        check_meteor()
        self._scorer = import_module(_PEER).Meteor()
        self._counts = cache(self._scorer._stat)

    def scores(self, predictions: list[Tokens], references: list[list[Tokens]]) -> tuple[float, list[float]]:
        """Return the corpus-level score, which is not a mean of the captions', and each caption's score."""
        own, theirs = _lines(predictions, references)
        with self._talking():
            return self._scorer.compute_score(
                dict(enumerate(theirs)), dict(enumerate([text] for text in own))
            )

    def counts(self, predictions: list[Tokens], references: list[list[Tokens]]) -> np.ndarray:
        """Return a row of match counts per caption. `meteor` can score any resample from their sums."""
        own, theirs = _lines(predictions, references)
        with self._talking():
            lines = [
                self._counts(text, tuple(group)).split() for text, group in zip(own, theirs, strict=True)
            ]
            counts = np.array(lines, float).reshape(len(own), 23)
        is_whole = (counts[:, 21:] == counts[:, :2]).all(axis=1) & (counts[:, 20] == 1)
        counts[is_whole, 20] = 0  # a perfect match has no fragmentation penalty
        return counts

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            raise OSError(
                "METEOR's Java process stopped. It needs a working `java` and 2 GB of memory."
            ) from error
        finally:
            # After a failure the scorer's lock is still held, and its finaliser would wait for it for ever.
            if self._scorer.lock.locked():
                self._scorer.lock.release()


def meteor(counts: np.ndarray) -> np.ndarray:
    """Compute METEOR from sums of `Meteor.counts`, along the last axis.

    Apart from the number of chunks, each count comes as a pair: the caption's, then the reference's.
    """
    words, function_words, matches, chunks, matched = np.split(counts, [2, 4, 20, 21], axis=-1)
    content, function = np.split(_MATCH_WEIGHTS @ matches.reshape(*counts.shape[:-1], 4, 4), 2, axis=-1)
    lengths = _DELTA * (words - function_words) + (1 - _DELTA) * function_words
    with np.errstate(divide="ignore", invalid="ignore"):  # with no match at all, the score is 0
        precision, recall = np.moveaxis((_DELTA * content + (1 - _DELTA) * function) / lengths, -1, 0)
        mean = 1 / ((1 - _ALPHA) / precision + _ALPHA / recall)
        return np.nan_to_num(mean * (1 - _GAMMA * (chunks[..., 0] / matched.mean(axis=-1)) ** _BETA))


def _lines(predictions: list[Tokens], references: list[list[Tokens]]) -> tuple[list[str], list[list[str]]]:
    """Join the tokens into text. Java would drop a blank field, so it gets a word that matches nothing."""
    return (
        [" ".join(tokens) or "blankprediction" for tokens in predictions],
        [[" ".join(tokens) for tokens in group if tokens] or ["blankreference"] for group in references],
    )
