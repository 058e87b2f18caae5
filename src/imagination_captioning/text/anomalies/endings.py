"""Detect a caption that stops mid-phrase (dangles), and find the last point where it could have stopped.

The rules look only at the last few tokens. `_dangles` has the main list of cases.
"""

from collections.abc import Iterator
from itertools import pairwise

from ..lexicon import ARTICLES, AUXILIARIES, DETERMINERS, NUMBERS, PREPOSITIONS
from ..words import word_set
from .tokens import ADJECTIVES, LONGEST_PHRASE, SENTENCE_ENDS, Span, is_content, is_link

# A sentence cannot end with one of these tokens, or with one of the pairs below.
_NEVER_LAST = ARTICLES | word_set(
    "and or but nor because although whereas if than whether very its their my your our every whose "
    "i he she we they it's he's she's they're i'm resemble resembles resembling remind reminds , : & ( -"
)
_NEVER_LAST_PAIRS = {
    tuple(pair.split())
    for pair in (
        "as though", "if it", "though it", "reminds me", "remind me", "makes me", "make me",
        "me think", "me feel", "is likely", "are likely", "looks likely", "look likely", "looks almost",
        "look almost", "is almost", "are almost", "surrounded by", "with each", "to each",
    )
}  # fmt: skip
# These can end a sentence only if their object came earlier: "pleasant to look at", "what it looks like".
_NEED_AN_OBJECT = (AUXILIARIES - word_set("do does did")) | word_set(
    "of with to at as like for from into onto upon among between against toward towards atop during near "
    "beside under while when where which who holding wearing containing featuring seem seems"
)
# After one of these, "on", "in" or "next" needs an object: "a cat sitting on".
_POSTURES = word_set(
    "sitting standing laying lying parked resting perched sits stands riding walking located placed covered"
)
_QUANTITIES = (NUMBERS - {"one"}) | {"several"}
_CLAUSE_ENDS = SENTENCE_ENDS | word_set(", and but because")
_SUBJECTS = word_set("i you we he she they someone")
# Earlier in a clause, these supply the missing object ("what it looks like") or complement ("where it is").
_STAND_FOR_AN_OBJECT = word_set("what whatever whom")
_STAND_FOR_A_COMPLEMENT = word_set("who where wherever why how way than")
# These lead into a comparison, so a repair that deletes the comparison deletes them too.
_OPEN_A_COMPARISON = word_set("look looks seem seems feel feels think thinks me that what as shaped almost")


def stops_short(tokens: list[str]) -> bool:
    """Whether the caption has no words or stops mid-phrase, ignoring its closing punctuation."""
    end = _without_final_stops(tokens)
    return end == 0 or _dangles(tokens, end)


def dangling_end(tokens: list[str]) -> Iterator[Span]:
    """Yield the span after the last point where the caption could have stopped, if it is unfinished.

    The span excludes the closing punctuation, unless nothing else would be left.
    """
    end = kept = _without_final_stops(tokens)
    while kept and (_dangles(tokens, kept) or (kept < end and _needs_what_was_cut(tokens, kept - 1))):
        kept -= 1
    if kept < end:
        yield kept, end if kept else len(tokens)


def _without_final_stops(tokens: list[str]) -> int:
    """Return the number of tokens before the closing punctuation. A final comma, say, is not closing."""
    end = len(tokens)
    while end and not tokens[end - 1][0].isalnum() and tokens[end - 1] not in _NEVER_LAST:
        end -= 1
    return end


def _needs_what_was_cut(tokens: list[str], index: int) -> bool:
    """Whether the token at `index` makes no sense once the tokens after it are deleted."""
    return is_link(tokens, index) or tokens[index] in _OPEN_A_COMPARISON


def _dangles(tokens: list[str], end: int) -> bool:
    """Whether a sentence cannot stop after its first `end` tokens."""
    tail = tokens[max(0, end - LONGEST_PHRASE) : end]
    *_, third_last, before, last = "", "", *tail
    if last in _NEVER_LAST:
        return before != "letter"  # "the letter A" is complete
    if (before, last) in _NEVER_LAST_PAIRS:
        return {"what", "how", "way"}.isdisjoint(_last_clause(tail))  # "how it makes me feel" is complete
    if (before, last) == ("a", "while"):
        return False
    if last in ADJECTIVES:
        return _lacks_its_noun(tail)
    if last.endswith("'s"):
        return before in ("a", "an")  # "a man's"
    if last in _QUANTITIES:
        return before in ("with", "holding", "has")  # "a plate with two"
    if last == "his":  # "a man with his" dangles, but "a friend of his" does not
        return before != "of" and (before in PREPOSITIONS or before in _NEVER_LAST | _NEED_AN_OBJECT)
    # "A cake that", "a dog in" and "the sky looks" dangle; "I like that", "zoomed in" and "good looks" don't.
    after_a_noun = third_last in ARTICLES and before not in ADJECTIVES and not before.endswith("ed")
    needs_more = (
        last in _NEED_AN_OBJECT
        or (last in ("on", "in", "next") and before in _POSTURES)
        or (last in ("that", "in", "looks") and after_a_noun)
        or (before, last) == ("it", "looks")
    )
    return needs_more and not _object_came_earlier(_last_clause(tail))


def _lacks_its_noun(tail: list[str]) -> bool:
    """Whether the final adjectives follow "a" or "an", as in "with a large" or "a black and white"."""
    if tail[-1] in ("orange", "tan", "giant"):  # these are also nouns
        return False
    opener = next((word for word in reversed(tail) if word not in ADJECTIVES and word != "and"), "")
    return opener in ("a", "an")


def _last_clause(tokens: list[str]) -> list[str]:
    starts = [index + 1 for index, token in enumerate(tokens[:-1]) if token in _CLAUSE_ENDS]
    return tokens[max(starts, default=0) :]


def _object_came_earlier(clause: list[str]) -> bool:
    """Whether the clause's last word has its object earlier in the clause, and so can end a sentence."""
    *earlier, last = clause
    if _STAND_FOR_AN_OBJECT.intersection(earlier[:-2]):  # "what it looks like", but not "what looks like"
        return True
    # Without such a word, these endings are taken to be unfinished.
    if last in ("like", "as") or clause[-2:] in (
        ["next", "to"],
        ["top", "of"],
        ["front", "of"],
        ["me", "of"],
    ):
        return False
    if last not in PREPOSITIONS and _STAND_FOR_A_COMPLEMENT.intersection(earlier[:-1]):
        return True
    # An infinitive: "pleasant to look at" and "a good place to be", but not "seems to be".
    if "to" in earlier[-3:] and not DETERMINERS.intersection(earlier[-2:]):
        return not {"next", "seem", "seems", "appear", "appears"}.intersection(earlier[-4:])
    # A relative clause: "the table they are sitting at".
    return any(
        subject in _SUBJECTS and (noun in ("that", "which") or is_content(noun))
        for noun, subject in pairwise(earlier[-7:])
    )
