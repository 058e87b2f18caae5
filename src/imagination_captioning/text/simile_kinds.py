"""The paper's two kinds of simile (section 3.2), told apart by the words after the keyword."""

import re
from itertools import takewhile

from .lexicon import AUXILIARIES, CLAUSE_JOINERS, DETERMINERS, SOMEONE, SUBJECT_PRONOUNS
from .similes import Simile, takes_a_clause
from .words import split_words

SIMILE_KINDS = ("object", "action")

_CLAUSE_END = re.compile(r"[,.;:!?]")


def simile_kind(simile: Simile) -> str:
    """Return "object" if the comparison names a thing, or "action" if it says what someone or something does.

    It is an action in any of these cases:

    - The keyword contains "as", such as "as if" or "as though".
    - The keyword is "seems to be", and no determiner follows.
    - It starts with a personal pronoun, or with "someone" or "people" and a participle.
    - Its first clause has a verb such as "is" with no determiner in the next two words.
    """
    words = split_words(_CLAUSE_END.split(simile.comparison, maxsplit=1)[0])
    first, second, *_ = *words, "", ""
    if takes_a_clause(simile.keyword) or first in SUBJECT_PRONOUNS:
        return "action"
    if simile.keyword.endswith("to be"):
        return "object" if first in DETERMINERS else "action"
    if first in SOMEONE and second.endswith("ing"):
        return "action"
    clause = list(takewhile(lambda word: word not in CLAUSE_JOINERS, words))
    verbs = [index for index, word in enumerate(clause) if word in AUXILIARIES or word in ("it's", "its")]
    return "action" if verbs and DETERMINERS.isdisjoint(clause[verbs[-1] + 1 :][:2]) else "object"
