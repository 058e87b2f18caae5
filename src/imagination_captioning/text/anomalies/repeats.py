"""Find what a caption says twice (a stutter) or over and over (a loop).

Each rule yields the spans of tokens that a repair should delete, which leave one copy. In the examples,
[brackets] mark such a span.
"""

import re
from collections.abc import Iterator
from itertools import accumulate

from ..lexicon import ARTICLES, AUXILIARIES, CONJUNCTIONS, SINGULAR_VERBS, SUBJECT_PRONOUNS
from ..words import word_set
from .tokens import ADJECTIVES, COLOURS, LONGEST_PHRASE, SENTENCE_ENDS, Span, is_content, is_link

_Mention = tuple[int, tuple[str, ...]]  # the number of its statement, and its words

# These match a phrase at least twice and at least three times in a row, as encoded by `_repeats`.
_REPEAT = re.compile(rf"(.{{1,{LONGEST_PHRASE}}}?)\1+", re.DOTALL)
_LOOP = re.compile(rf"(.{{1,{LONGEST_PHRASE}}}?)\1{{2,}}", re.DOTALL)

_JOINERS = word_set(", and &")
# A new sentence or clause starts at one of these. Many captions have no full stops to go by. "While" is
# left out, since it mostly adds to the same clause: "talking on a phone while holding a phone".
_NEW_STATEMENT = SENTENCE_ENDS | SUBJECT_PRONOUNS | (CONJUNCTIONS - {"and", "while"})
# People double these on purpose: "very, very sad", "rows and rows of books", "over and over".
_EMPHATIC = word_set(
    "very really so much many more less far long way too ever never again over on round around by out "
    "through lots rows miles years days hours ages layers piles stacks tons hundreds thousands half better "
    "bigger smaller darker lighter deeper closer further farther higher faster had that her is no bye ha "
    "blah great pom coo choo yo"
)
_MOST_FOR_EMPHASIS = 4  # more copies than this are a fault even for those words
# A repair deletes these along with the phrase that they introduce: "a table[ topped with a table]".
_PLACINGS = word_set("sitting standing laying lying parked topped filled covered")
# A noun phrase ends before one of these: the common verbs of captions, and a few other words. Participles are
# recognised by their ending instead.
_VERBS = word_set(
    "sit sits sat stand stands stood lay lays lie lies play plays walk walks ride rides hold holds look "
    "looks eat eats pose poses smile smiles talk talks watch watches graze run runs fly flies wait waits "
    "share shares rest rests sleep sleeps prepare prepares enjoy enjoys cut cuts make makes take takes "
    "seem seems appear appears can will all both together nearby full ready "
    "throw throws drinks hang hangs swim swims carry carries wear wears go goes"
)


def loops(tokens: list[str]) -> Iterator[Span]:
    """Find a word or phrase three or more times in a row: "parking meter[ parking meter parking meter]"."""
    # Ignore punctuation and "and", so that "a bed, a bed and a bed" counts as three copies.
    word_indices = [index for index, token in enumerate(tokens) if token[0].isalnum() and token != "and"]
    for start, end in _repeats([tokens[index] for index in word_indices], _LOOP):
        # A loop that hit the length limit ends with a partial copy, which is deleted too.
        rest = [tokens[index] for index in word_indices[end : end + LONGEST_PHRASE]]
        if rest == [tokens[index] for index in word_indices[start : start + len(rest)]]:
            end += len(rest)
        yield word_indices[start - 1] + 1, word_indices[end - 1] + 1


def stuttered(tokens: list[str]) -> Iterator[Span]:
    """Find redundant mentions. Only the first rule that matches is used, or two could delete both copies."""
    if len(set(tokens)) < len(tokens):
        yield from list(_doubled(tokens)) or list(_echoed(tokens)) or _introduced_twice(tokens)


def _repeats(tokens: list[str], pattern: re.Pattern[str]) -> Iterator[Span]:
    """Yield all but the first copy in each run of a phrase that `pattern` matches, unless it is emphasis."""
    if len(set(tokens)) == len(tokens):
        return
    # Encode each distinct token as one character, so that a regex back-reference can find repeated phrases.
    letters: dict[str, str] = {}
    spelt = "".join([letters.setdefault(token, chr(len(letters))) for token in tokens])
    for run in pattern.finditer(spelt):
        first, length = tokens[run.start()], len(run.group(1))
        if length == 1 and (first in _EMPHATIC or first.isdigit()) and len(run.group()) <= _MOST_FOR_EMPHASIS:
            continue
        yield run.end(1), run.end()


def _doubled(tokens: list[str]) -> Iterator[Span]:
    """Find a word or phrase repeated back to back: "a work[ work] area", "on a table[ on a table]"."""
    for start, end in _repeats(tokens, _REPEAT):
        words = {token for token in tokens[start:end] if token[0].isalnum()}
        listed = words - {"and"}
        emphatic_list = end - start > 1 and listed and listed <= _EMPHATIC  # "on and on and on"
        if words and not emphatic_list:
            yield start, end


def _echoed(tokens: list[str]) -> Iterator[Span]:
    """Find a phrase on both sides of a joiner: "a mirror[ and a mirror]", but not "a bus and a bus stop"."""
    for joiner in range(1, len(tokens)):
        if tokens[joiner] not in _JOINERS or tokens[joiner - 1] in _JOINERS:
            continue
        last = tokens[joiner - 1]
        if not is_content(last) or last in _EMPHATIC:
            continue
        # The second copy starts after the joiner, and after any "and" or article that follows it.
        start = joiner + 1 + (tokens[joiner + 1 : joiner + 2] == ["and"])
        start += start < len(tokens) and tokens[start] in ARTICLES
        # Try each length for which the tokens after the joiner could equal those before it.
        for end in range(start + 1, min(start + joiner, start + LONGEST_PHRASE, len(tokens)) + 1):
            if tokens[end - 1] != last or tokens[start:end] != tokens[joiner - (end - start) : joiner]:
                continue
            first = joiner - (end - start)
            new_clause = _is_a_new_subject(tokens, first, start, end)
            # The second copy must end its noun phrase, unless it is a colour: "a white and white cat".
            if (_phrase_ends(tokens, end) or (last in COLOURS and start == joiner + 1)) and not new_clause:
                yield _spare_copy(tokens, first, joiner, end)
                break


def _is_a_new_subject(tokens: list[str], first: int, start: int, end: int) -> bool:
    """Whether the second copy starts a clause of its own: "She looks at the sea and the sea is calm"."""
    opener, following = tokens[start - 1], tokens[end] if end < len(tokens) else "."
    if opener == "the":
        return following in AUXILIARIES | _VERBS
    # Two things joined by "and" would take "are", so "It shows death and death is sad" has two clauses.
    is_bare = opener in _JOINERS and first > 0 and tokens[first - 1] not in ARTICLES
    return is_bare and following in SINGULAR_VERBS


def _spare_copy(tokens: list[str], first: int, joiner: int, end: int) -> Span:
    """Pick the second copy, or the first if a list then keeps its "and": "a sink[, mirror] and a mirror"."""
    first -= first > 0 and tokens[first - 1] in ARTICLES
    return (first - 1, joiner) if first > 1 and tokens[first - 1] == "," else (joiner, end)


def _introduced_twice(tokens: list[str]) -> Iterator[Span]:
    """Find a noun phrase that is introduced twice, with nothing to tell the two apart: "a bed[ with a bed]".

    "A man in red and a man in blue" has two men, so a stutter requires one mention to end its list item.
    "A man wearing a hat near a boy wearing a hat" has two hats, so the mentions must not share their verb.
    A later sentence or clause is free to name the same things again.
    """
    statements = list(accumulate(token in _NEW_STATEMENT for token in tokens))  # each token's, numbered
    # For the latest mention of each phrase: whether it ended a list item, and the word that introduced it.
    closes_item: dict[_Mention, bool] = {}
    led_by: dict[_Mention, str] = {}
    for start, end in _new_mentions(tokens):
        phrase = statements[start], tuple(tokens[start:end])
        closes = end == len(tokens) or tokens[end] in _JOINERS or tokens[end] in SENTENCE_ENDS
        lead = start - (tokens[start - 1] in ARTICLES)
        leader = tokens[lead - 1] if lead else ""
        parallel = leader.endswith("ing") and led_by.get(phrase) == leader
        if (
            phrase in closes_item
            and not parallel
            and (closes or (leader in _JOINERS and closes_item[phrase]))
        ):
            # Also delete the words that attach the second mention to the sentence.
            while lead > 1 and (tokens[lead - 1] in _JOINERS or is_link(tokens, lead - 1)):
                lead -= 1
            if closes and lead > 1 and tokens[lead - 1] in _PLACINGS and is_content(tokens[lead - 2]):
                lead -= 1
            yield lead, end
        closes_item[phrase], led_by[phrase] = closes, leader


def _new_mentions(tokens: list[str]) -> Iterator[Span]:
    """Yield the noun phrases that introduce something new: those after "a", "an", "with" or a joiner.

    A phrase continues through "of", so "a plate of food" is one mention.
    """
    for start in range(1, len(tokens)):
        opener = tokens[start - 1]
        if not (opener in ("a", "an", "with") or opener in _JOINERS) or not is_content(tokens[start]):
            continue
        for end in range(start + 1, min(start + LONGEST_PHRASE, len(tokens)) + 1):
            following = tokens[end] if end < len(tokens) else "."
            if tokens[end - 1] == "of" or following == "of":
                if following != "of" and not is_content(following):
                    break
                continue
            last = tokens[end - 1]
            if _phrase_ends(tokens, end) and last not in ADJECTIVES and last not in _EMPHATIC:
                yield start, end
            if not is_content(following):
                break


def _phrase_ends(tokens: list[str], end: int) -> bool:
    """Whether a noun phrase can end just before the token at `end`."""
    if end == len(tokens):
        return True
    following = tokens[end]
    is_participle = len(following) > 4 and following.endswith(("ing", "ed"))
    return is_participle or following in _VERBS or not is_content(following)
