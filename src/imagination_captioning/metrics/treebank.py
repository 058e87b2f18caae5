"""Tokenize captions as pycocoevalcap does, without Java: lower-case Penn Treebank tokens, no punctuation.

The rules copy the observed behaviour of CoreNLP 3.4.1, quirks included, since published scores depend on it.
"""

import re
from functools import lru_cache

from ..text.words import word_set
from .inputs import one_line

_ABBREVIATIONS = (
    "mr mrs ms dr drs prof sen rep lt col gen gov adm rev maj sgt cpl pvt capt st ste ave blvd rd sq ft mt "
    "jr sr bros esq inc co cos corp ltd plc dept univ assn intl bldg etc vs cf al seq tel est ext ph rt ct "
    "jan feb mar apr jun jul aug sep sept oct nov dec mon tue tues wed thu thurs fri "
    "ala ariz calif colo conn fla ga ind kan ky md mich minn mo mont neb nev okla penn tenn va vt wis wyo"
)
_ABBREVIATIONS_WHEN_CAPITAL = "Ark Del Ill La Mass Miss Ore Pa Tex Wash"

_LETTER = r"(?:[^\W\d_\u00b2\u00b3\u00b9\u00bc-\u00be]|[\u0300-\u036f])"
_ALNUM = rf"(?:{_LETTER}|\d)"
_CLITIC = r"(?i:'(?:[smd]|re|ve|ll))(?![A-Za-z])"
_WORD = rf"{_LETTER}{_ALNUM}*(?:[.!?]{_LETTER}{_ALNUM}*)*"
_PART = rf"(?:[dDoOlL]'{_ALNUM})?{_ALNUM}+"
_SLASHED_PART = r"[A-Za-z0-9]+(?:-[A-Za-z]+){0,2}"
_STOP_BEFORE_PAUSE = r"(?:\.(?=[,;:]))?"

# At each position the longest match wins, and the earlier pattern wins a tie. If a pattern has a group, only
# the group is the token, and the rest of the match is scanned again.
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        r"(?i)(can)not|(gon|wan)na|(got)ta|(lem|gim)me|('t)(?:is|was)",
        rf"({_WORD}){_CLITIC}",
        r"(?i)([a-z]*[a-mo-z])n't",
        r"(?i)n't",
        _CLITIC,
        _WORD + _STOP_BEFORE_PAUSE,
        rf"{_PART}(?:[-_]{_PART})*{_STOP_BEFORE_PAUSE}",
        r"[A-Za-z0-9][A-Za-z0-9.,]{0,60}(?:-[A-Za-z0-9]+)+" + _STOP_BEFORE_PAUSE,
        rf"{_SLASHED_PART}(?:/{_SLASHED_PART}){{1,2}}",
        r"[-+]?(?:\d*(?:[.:,]\d+)+|\d+)",
        r"[A-Z]+(?:[+&][A-Z]+)+|(?i:c\+\+|[cf]#)",
        r"[A-Za-z](?:\.[A-Za-z])*\.",
        rf"(?:(?i:{'|'.join(_ABBREVIATIONS.split())})|{'|'.join(_ABBREVIATIONS_WHEN_CAPITAL.split())})\.",
        r"(?i)'n'|'n(?![a-z])|'em|'till?|'cause|'[2-9]0s|'\d\d$|ol'|dunkin'|somethin'|c'mon|s'mores|[ld]'|y'(?=[a-z])",
        rf"[A-HJ-XZn]'{_LETTER}{{2,}}|{_LETTER}+[aeiouyAEIOUY]'[aeiouA-Z]{_LETTER}*",
        r"https?://[^\"<>|()]*[^\"<>|.!?(){},-]|\w[\w.+-]{0,60}@\w+(?:[.-]\w+)*",
        rf"#{_LETTER}+|@[A-Za-z_]\w*|</?[A-Za-z!?][\w:.-]*/?>",
        r"[<>]?[:;=][-o*']?[()DPdpO\\{@|\[\]](?![A-Za-z0-9])|[-^]_[-^]",
        r"[?!]+|\.{3,}|-+|\*+|_+|#+|@+|<<|>>|.",
    )
]
_RUN_TOGETHER = word_set("cannot gonna wanna gotta lemme gimme")
_SPELLINGS = str.maketrans(
    {"\u2019": "'", "\x92": "'", "\u00ad": "", "\u00a3": " # ", "\u20ac": " $ ", "\u00a2": " cents "}
    | {"\u00bc": " 1/4 ", "\u00bd": " 1/2 ", "\u00be": " 3/4 "}
    | dict.fromkeys("\u2018\u201c\u201d\u00ab\u00bb\u2013\u2014\u2026\u200b\ufeff\x91\x93\x94", " ")
)
# pycocoevalcap means to drop brackets, but looks for them in upper case, so they count as words.
_BRACKETS = str.maketrans(
    {"(": "-lrb-", ")": "-rrb-", "[": "-lsb-", "]": "-rsb-", "{": "-lcb-", "}": "-rcb-"}
)
_DROPPED = re.compile(r"['\"`?!,:;\U00010000-\U0010ffff\ufe0f\x00-\x1f]|\.+|-{1,4}")
# An initial keeps its full stop ("John F. Kennedy") unless a sentence ends there ("plan B. The").
_LETTER_ENDS_SENTENCE = re.compile(r"(?<= [A-Za-z])\.(?=$| (?:A|An|The|It|This|There|They|He|She|In|But) )")
_LONGEST_CHUNK = 200  # characters; every pattern is tried at every token, so this keeps time linear


def treebank_tokens(caption: str) -> list[str]:
    if not caption.isascii():
        caption = caption.translate(_SPELLINGS)
    caption = _LETTER_ENDS_SENTENCE.sub("", one_line(caption).replace("&amp;", "&"))
    return [token for chunk in caption.split() for token in _split_chunk(chunk)]


@lru_cache(maxsize=2**16)
def _split_chunk(chunk: str) -> tuple[str, ...]:
    """Tokenize a piece of text that has no white space."""
    word = chunk.lower()
    if word.isascii() and word.isalpha() and word not in _RUN_TOGETHER:
        return (word,)
    tokens, start = [], 0
    while start < len(chunk):
        matches = (pattern.match(chunk, start, start + _LONGEST_CHUNK) for pattern in _PATTERNS)
        longest = max(filter(None, matches), key=re.Match.end)
        token = longest.group(longest.lastindex or 0)
        start += len(token)
        if not _DROPPED.fullmatch(token):
            tokens.append(token.lower().translate(_BRACKETS))
    return tuple(tokens)
