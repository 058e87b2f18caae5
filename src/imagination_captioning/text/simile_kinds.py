"""The paper's two kinds of simile (section 3.2), told apart by the words after the keyword."""

import re
from itertools import takewhile

from .similes import Simile, takes_a_clause
from .words import AUXILIARIES, DETERMINERS, split_words, word_set

SIMILE_KINDS = ("object", "action")

_ACTORS = word_set("i you he she we they i'm you're he's she's we're they're they've hes shes theyre")
_SOMEONE = word_set("someone somebody people")
_NEW_CLAUSE = word_set("and but or so because that which who where when while with as")
_CLAUSE_END = re.compile(r"[,.;:!?]")


def simile_kind(simile: Simile) -> str:
    """Whether the comparison names a thing ("object") or says what someone or something does ("action").

    It is an action after "as if" or "as though"; after "seems to be" with no determiner; when it opens with
    a personal pronoun, or with "someone" or "people" and a participle; and when its first clause has a verb
    such as "is" with no determiner behind it.
    """
    words = split_words(_CLAUSE_END.split(simile.comparison, maxsplit=1)[0])
    first, second, *_ = *words, "", ""
    if takes_a_clause(simile.keyword) or first in _ACTORS:
        return "action"
    if simile.keyword.endswith("to be"):
        return "object" if first in DETERMINERS else "action"
    if first in _SOMEONE and second.endswith("ing"):
        return "action"
    clause = list(takewhile(lambda word: word not in _NEW_CLAUSE, words))
    verbs = [place for place, word in enumerate(clause) if word in AUXILIARIES or word in ("it's", "its")]
    return "action" if verbs and DETERMINERS.isdisjoint(clause[verbs[-1] + 1 :][:2]) else "object"
