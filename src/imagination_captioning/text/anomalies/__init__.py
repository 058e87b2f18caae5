"""What a broken caption is: it stutters, never ends, or stops before its sentence does.

The first two kinds are from Dai, Grandic and Macbeth (2019). The decoder asks at every token, so the rules
read word lists rather than a parse. docs/results.md says what they catch and what they miss.
"""

import re

from ..words import WORD
from .endings import dangling_end, stops_short
from .repeats import loops, stuttered
from .tokens import drop_spans, tokenize

__all__ = ["KINDS", "find_anomalies", "is_unfinished", "never_ends", "repair", "stutters"]

KINDS = ("stutter", "never_ending", "unfinished")

_MARKS_IN_A_RUN = re.compile(r"[.\u2026](?:\s*[.\u2026])+|,(?:\s*,){2,}")


def stutters(caption: str) -> bool:
    """Whether it names one thing twice: "a sink, mirror and a mirror"."""
    return any(stuttered(tokenize(caption)))


def never_ends(caption: str) -> bool:
    """Whether it has a run of full stops, or says a word or phrase three times in a row."""
    return any(map(_is_runaway, _MARKS_IN_A_RUN.finditer(caption))) or any(loops(tokenize(caption)))


def is_unfinished(caption: str) -> bool:
    """Whether it is empty or stops mid-phrase, with a full stop or without: "The sky looks like a."."""
    return stops_short(tokenize(caption))


def find_anomalies(caption: str) -> list[str]:
    """The kinds of fault in `caption`, of "stutter", "never_ending" and "unfinished"."""
    rules = (stutters, never_ends, is_unfinished)
    return [kind for kind, rule in zip(KINDS, rules, strict=True) if rule(caption)]


def repair(caption: str) -> str:
    """`caption` without its repeats and its dangling end. A sound caption comes back as it is."""
    while True:
        repaired = _MARKS_IN_A_RUN.sub(_shorten_run, caption)
        for rule in (loops, stuttered, dangling_end):
            repaired = drop_spans(repaired, sorted(rule(tokenize(repaired))))
        if repaired == caption:
            return caption
        caption = repaired  # a cut can bring two more twins together


def _is_runaway(run: re.Match[str]) -> bool:
    """Any run but a writer's pause, which has two or three stops, unspaced, and more words after it."""
    return run.group() not in ("..", "...") or not WORD.search(run.string, run.end())


def _shorten_run(run: re.Match[str]) -> str:
    return run.group()[0] if _is_runaway(run) else run.group()
