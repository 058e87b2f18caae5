"""What a broken caption is: it stutters, never ends, or stops before its sentence does.

The first two kinds are from Dai, Grandic and Macbeth (2019). The decoder asks at every token, so the rules
read word lists rather than a parse. docs/metrics.md says what they catch and what they miss.
"""

import re
from collections.abc import Iterator

from .words import ARTICLES, AUXILIARIES, DETERMINERS, FUNCTION_WORDS, PREPOSITIONS, WORD, word_set

KINDS = ("stutter", "never_ending", "unfinished")

Span = tuple[int, int]  # the tokens that a repair would drop: from the first up to, not including, the second

_TOKEN = re.compile(rf"{WORD.pattern}|\S")
_LONGEST_PHRASE = 24  # in tokens; the bound keeps every search linear
_REPEAT = re.compile(rf"(.{{1,{_LONGEST_PHRASE}}}?)\1+", re.DOTALL)
_LOOP = re.compile(rf"(.{{1,{_LONGEST_PHRASE}}}?)\1{{2,}}", re.DOTALL)
_STOPS = re.compile(r"\.(?:\s*\.)+")

_JOINERS = word_set(", and &")
_ENDS = word_set(". ! ? ;")
_COLOURS = word_set("black white red green blue yellow brown orange pink purple gray grey silver gold tan")
# People double these on purpose: "very, very sad", "rows and rows of books", "over and over".
_EMPHATIC = word_set(
    "very really so much many more less far long way too ever never again over on round around by out through "
    "lots rows miles years days hours ages layers piles stacks tons hundreds thousands half better bigger "
    "smaller darker lighter deeper closer further farther higher faster had that her is no bye ha blah"
)
# A noun phrase ends before a verb. Participles show by their ending; these are the other verbs of captions.
_VERBS = word_set(
    "sit sits sat stand stands stood lay lays lie lies play plays walk walks ride rides hold holds look "
    "looks eat eats pose poses smile smiles talk talks watch watches graze run runs fly flies wait waits "
    "share shares rest rests sleep sleeps prepare prepares enjoy enjoys cut cuts make makes take takes "
    "seem seems appear appears can will all both together nearby full ready"
)

_NEVER_LAST = ARTICLES | word_set(
    "and or but nor because although whereas if than whether very its their my your our every whose "
    "i he she we they it's resemble resembles resembling remind reminds , : & ( -"
)
# These close a sentence only if their object came earlier: "pleasant to look at", "what it looks like".
_NEED_AN_OBJECT = (AUXILIARIES - word_set("do does did")) | word_set(
    "of with to at as like for from into onto upon among between against toward towards atop during near "
    "beside under while when where which who holding wearing containing featuring"
)
_MOVES_AN_OBJECT = word_set("what who whom which that where how whatever wherever why than as i you we")
_POSTURES = word_set("sitting standing laying lying parked resting perched sits stands riding located placed")
_ONLY_BEFORE_A_NOUN = _COLOURS | word_set("large small big huge tiny giant tall young old wooden beautiful")


def stutters(caption: str) -> bool:
    """Whether it names one thing twice: "a sink, mirror and a mirror"."""
    return any(_stutters(_tokenize(caption)))


def never_ends(caption: str) -> bool:
    """Whether it has a run of full stops, or says a word or phrase three times in a row."""
    return any(map(_is_runaway, _STOPS.finditer(caption))) or any(_loops(_tokenize(caption)))


def is_unfinished(caption: str) -> bool:
    """Whether it is empty or stops mid-phrase, with a full stop or without: "The sky looks like a."."""
    tokens = _tokenize(caption)
    end = _without_final_stops(tokens)
    return end == 0 or _dangles(tokens, end)


def find_anomalies(caption: str) -> list[str]:
    """The kinds of fault in `caption`, of "stutter", "never_ending" and "unfinished"."""
    rules = {"stutter": stutters, "never_ending": never_ends, "unfinished": is_unfinished}
    return [kind for kind, rule in rules.items() if rule(caption)]


def repair(caption: str) -> str:
    """`caption` without its repeats and its dangling end. A sound caption comes back as it is."""
    while True:
        repaired = _STOPS.sub(lambda run: "." if _is_runaway(run) else run.group(), caption)
        for rule in (_loops, _stutters, _dangling_end):
            repaired = _drop(repaired, sorted(rule(_tokenize(repaired))))
        if repaired == caption:
            return caption
        caption = repaired  # a cut can bring two more twins together


def _tokenize(caption: str) -> list[str]:
    return [token.lower() for token in _TOKEN.findall(caption)]


def _is_content(token: str) -> bool:
    return token not in FUNCTION_WORDS and token[0].isalnum()


def _is_runaway(stops: re.Match[str]) -> bool:
    """Any run of stops but a writer's pause, which has two or three, unspaced, and more words after it."""
    return stops.group() not in ("..", "...") or not WORD.search(stops.string, stops.end())


def _repeats(tokens: list[str], pattern: re.Pattern[str], emphasis: int) -> Iterator[Span]:
    """What follows the first copy in each run of one phrase, except an emphatic word up to `emphasis` times."""
    if len(set(tokens)) == len(tokens):
        return
    # With one character for each token, a back-reference finds repeated phrases.
    letters: dict[str, str] = {}
    spelt = "".join([letters.setdefault(token, chr(len(letters))) for token in tokens])
    for run in pattern.finditer(spelt):
        first, length = tokens[run.start()], len(run.group(1))
        if length == 1 and (first in _EMPHATIC or first.isdigit()) and len(run.group()) <= emphasis:
            continue
        yield run.end(1), run.end()


def _loops(tokens: list[str]) -> Iterator[Span]:
    # Joiners and stops don't count, so that "a bed, a bed and a bed" is three of a kind.
    places = [place for place, token in enumerate(tokens) if token[0].isalnum() and token != "and"]
    for start, end in _repeats([tokens[place] for place in places], _LOOP, emphasis=4):
        # A loop that ran into the length limit ends on part of a copy.
        rest = [tokens[place] for place in places[end : end + _LONGEST_PHRASE]]
        if rest == [tokens[place] for place in places[start : start + len(rest)]]:
            end += len(rest)
        yield places[start - 1] + 1, places[end - 1] + 1


def _stutters(tokens: list[str]) -> Iterator[Span]:
    if len(set(tokens)) < len(tokens):
        yield from _doubled(tokens)
        yield from _echoed(tokens)
        yield from _introduced_twice(tokens)


def _doubled(tokens: list[str]) -> Iterator[Span]:
    """A word or phrase twice with nothing between: "a work work area", "on a table on a table"."""
    for start, end in _repeats(tokens, _REPEAT, emphasis=4):
        words = set(tokens[start:end]) - _JOINERS
        # Repeats across a joiner are `_echoed`'s to judge: "a bus, a bus, a bus stop".
        if any(word[0].isalnum() for word in words) and not (words <= _EMPHATIC and end - start > 1):
            yield start, end


def _echoed(tokens: list[str]) -> Iterator[Span]:
    """A phrase on both sides of a joiner: "a mirror and a mirror", but not "a bus and a bus stop"."""
    for joiner in range(1, len(tokens)):
        if tokens[joiner] not in _JOINERS or tokens[joiner - 1] in _JOINERS:
            continue
        last = tokens[joiner - 1]
        if not _is_content(last) or last in _EMPHATIC:
            continue
        start = joiner + 1 + (tokens[joiner + 1 : joiner + 2] == ["and"])
        definite = tokens[start : start + 1] == ["the"]
        start += start < len(tokens) and tokens[start] in ARTICLES
        for end in range(start + 1, min(start + joiner, start + _LONGEST_PHRASE, len(tokens)) + 1):
            if tokens[end - 1] != last or tokens[start:end] != tokens[joiner - (end - start) : joiner]:
                continue
            # "She looks at the sea and the sea is calm" starts a new clause.
            new_clause = definite and end < len(tokens) and tokens[end] in AUXILIARIES | _VERBS
            if (_phrase_ends(tokens, end) or (last in _COLOURS and start == joiner + 1)) and not new_clause:
                yield joiner, end
                break


def _introduced_twice(tokens: list[str]) -> Iterator[Span]:
    """One noun phrase brought in twice with nothing to tell the two apart: "a bed with a bed".

    "A man in red and a man in blue" are two men, so one of the mentions must end its list item.
    """
    closes_item: dict[tuple[str, ...], bool] = {}
    for start, end in _new_mentions(tokens):
        phrase = tuple(tokens[start:end])
        closes = end == len(tokens) or tokens[end] in _JOINERS or tokens[end] in _ENDS
        lead = start - (tokens[start - 1] in ARTICLES)
        listed = tokens[lead - 1] in _JOINERS
        if phrase in closes_item and (closes or (listed and closes_item[phrase])):
            while lead > 1 and (tokens[lead - 1] in _JOINERS or _links(tokens, lead - 1)):
                lead -= 1
            yield lead, end
        closes_item[phrase] = closes


def _new_mentions(tokens: list[str]) -> Iterator[Span]:
    """Noun phrases that bring in something new: after "a", or bare in a list. "A plate of food" is one."""
    for start in range(1, len(tokens)):
        opener = tokens[start - 1]
        if not (opener in ("a", "an", "with") or opener in _JOINERS) or not _is_content(tokens[start]):
            continue
        for end in range(start + 1, min(start + _LONGEST_PHRASE, len(tokens)) + 1):
            following = tokens[end] if end < len(tokens) else "."
            if tokens[end - 1] == "of" or following == "of":
                if following != "of" and not _is_content(following):
                    break
                continue
            last = tokens[end - 1]
            if _phrase_ends(tokens, end) and last not in _ONLY_BEFORE_A_NOUN and last not in _EMPHATIC:
                yield start, end
            if not _is_content(following):
                break


def _phrase_ends(tokens: list[str], end: int) -> bool:
    if end == len(tokens):
        return True
    following = tokens[end]
    is_participle = len(following) > 4 and following.endswith(("ing", "ed"))
    return is_participle or following in _VERBS or not _is_content(following)


def _links(tokens: list[str], place: int) -> bool:
    """Whether the token is a preposition, or the noun inside one such as "on top of"."""
    inside = tokens[place] in ("top", "front") and tokens[place - 1] in ("on", "in")
    return inside or tokens[place] in PREPOSITIONS


def _without_final_stops(tokens: list[str]) -> int:
    """How many tokens come before the closing punctuation."""
    end = len(tokens)
    while end and not tokens[end - 1][0].isalnum() and tokens[end - 1] not in _NEVER_LAST:
        end -= 1
    return end


def _dangles(tokens: list[str], end: int) -> bool:
    """Whether a sentence cannot stop after its first `end` tokens."""
    clause = tokens[max(0, end - _LONGEST_PHRASE) : end]
    *_, before, last = "", *clause
    if last in _NEVER_LAST:
        return before != "letter"
    if last in _ONLY_BEFORE_A_NOUN:
        return before in ("a", "an") and last not in ("orange", "tan", "giant")
    if last == "his":
        return before in PREPOSITIONS - {"of"} or before in _NEVER_LAST or before in _NEED_AN_OBJECT - {"of"}
    if (before, last) in (("as", "though"), ("if", "it"), ("reminds", "me"), ("remind", "me")):
        return True
    if last in _NEED_AN_OBJECT or (last in ("on", "in", "next") and before in _POSTURES):
        return not _object_came_earlier(clause)
    return False


def _object_came_earlier(clause: list[str]) -> bool:
    if clause[-2:] in (["next", "to"], ["top", "of"], ["front", "of"], ["me", "of"]):
        return "what" in clause
    # An infinitive: "pleasant to look at", "a good place to be".
    if "to" in clause[-4:-1] and not DETERMINERS.intersection(clause[-3:]) and clause[-3:-2] != ["seems"]:
        return clause[-3:-2] != ["seem"]
    return any(
        word in _MOVES_AN_OBJECT and following not in AUXILIARIES and following not in ("if", "though")
        for word, following in zip(clause[:-2], clause[1:], strict=False)
    )


def _dangling_end(tokens: list[str]) -> Iterator[Span]:
    end = kept = _without_final_stops(tokens)
    while kept and (_dangles(tokens, kept) or (kept < end and _needs_what_was_cut(tokens, kept - 1))):
        kept -= 1
    if kept < end:
        yield kept, end if kept else len(tokens)


def _needs_what_was_cut(tokens: list[str], place: int) -> bool:
    return _links(tokens, place) or tokens[place] in word_set(
        "look looks seem seems feel feels that as shaped"
    )


def _drop(caption: str, spans: list[Span]) -> str:
    """`caption` without the tokens in the sorted `spans`. The rest keeps its spelling and spacing."""
    if not spans:
        return caption
    ends = [0, *(token.end() for token in _TOKEN.finditer(caption))]
    pieces, resume = [], 0
    for start, end in spans:
        if start >= resume:
            pieces.append(caption[ends[resume] : ends[start]])
            resume = end
    return "".join([*pieces, caption[ends[resume] :]]).strip()
