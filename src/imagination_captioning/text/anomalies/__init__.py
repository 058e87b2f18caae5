"""Detect and repair broken captions: those that stutter, never end, or stop in mid-sentence.

The first two kinds are from Dai, Grandic and Macbeth (2019). Decoding runs these checks at every token, so
they use word lists rather than a parser. docs/results.md says what they catch and what they miss.

tokens.py splits a caption into words and punctuation. repeats.py and endings.py find spans of those tokens
that are at fault. A caption is repaired by deleting the spans.
"""

import re

from ..words import WORD
from .endings import dangling_end, stops_short
from .repeats import loops, stuttered
from .tokens import drop_spans, tokenize

__all__ = ["KINDS", "find_anomalies", "is_unfinished", "never_ends", "repair", "stutters"]

KINDS = ("stutter", "never_ending", "unfinished")

# Two or more full stops or ellipses in a row, or three or more commas.
_PUNCTUATION_RUN = re.compile(r"[.\u2026](?:\s*[.\u2026])+|,(?:\s*,){2,}")


def stutters(caption: str) -> bool:
    """Whether the caption mentions one thing twice: "a sink, mirror and a mirror"."""
    return any(stuttered(tokenize(caption)))


def never_ends(caption: str) -> bool:
    """Whether the caption has a run of full stops or commas, or a word or phrase three times in a row."""
    return any(map(_is_runaway, _PUNCTUATION_RUN.finditer(caption))) or any(loops(tokenize(caption)))


def is_unfinished(caption: str) -> bool:
    """Whether the caption is empty or stops mid-phrase, even with a full stop: "The sky looks like a."."""
    return stops_short(tokenize(caption))


def find_anomalies(caption: str) -> list[str]:
    """Return the `KINDS` of anomaly that `caption` has."""
    rules = (stutters, never_ends, is_unfinished)
    return [kind for kind, rule in zip(KINDS, rules, strict=True) if rule(caption)]


def repair(caption: str) -> str:
    """Return `caption` without its repetitions and its unfinished end. A sound caption is unchanged."""
    while True:
        repaired = _PUNCTUATION_RUN.sub(_shorten_run, caption)
        for rule in (loops, stuttered, dangling_end):
            repaired = drop_spans(repaired, sorted(rule(tokenize(repaired))))
        if repaired == caption:
            return caption
        caption = repaired  # go round again, since a deletion can bring two more copies together


def _is_runaway(run: re.Match[str]) -> bool:
    """Whether a run of punctuation is a fault. Only ".." or "..." with more words after it is deliberate."""
    return run.group() not in ("..", "...") or not WORD.search(run.string, run.end())


def _shorten_run(run: re.Match[str]) -> str:
    return run.group()[0] if _is_runaway(run) else run.group()
