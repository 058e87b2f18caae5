"""Read a simile as a claim: that one thing looks like another."""

import re
from typing import NamedTuple

from ...text.anomalies import find_anomalies
from ...text.insults import is_insulting
from ...text.noun_phrases import without_article
from ...text.similes import Simile, split_simile
from ...text.words import WORD

# People also make similes without the paper's keywords: "stands like a tower", "as white as snow".
_OTHER_KEYWORD = re.compile(r"\s(like|resembles|reminiscent of|as \w+ as)\s", re.IGNORECASE)
# What is left of "reminds me of" and "as if it were".
_BEFORE_THE_THING = re.compile(r"^(of|(it|he|she|they) (is|are|was|were)) (?=\w)")
_LINKING_VERB = re.compile(r" (that |which )?(is|are|was|were)$")


class Claim(NamedTuple):
    """A simile without its wording, in lower case."""

    subject: str
    comparison: str


def sound_claim(text: str) -> Claim | None:
    """Return what a simile claims, or None if it cannot be good: it is no simile, is broken, or is unkind."""
    text = " ".join(text.split())
    simile = split_simile(text)
    if simile is None and (keyword := _OTHER_KEYWORD.search(text)):
        simile = Simile(text[: keyword.start()], "like", text[keyword.end() :].rstrip(".!? "))
    if simile is None or not (WORD.search(simile.subject) and WORD.search(simile.comparison)):
        return None
    if is_insulting(simile.subject, simile.comparison) or find_anomalies(text):
        return None
    comparison = _BEFORE_THE_THING.sub("", simile.comparison.lower())
    return Claim(bare_subject(simile.subject), comparison)


def bare_subject(words: str) -> str:
    """Return the words before a keyword in the form of a bank's subjects: "The cat is" gives "cat"."""
    return _LINKING_VERB.sub("", without_article(words.lower().rstrip(", ")))
